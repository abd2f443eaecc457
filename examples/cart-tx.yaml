# The fixed end of a rig with two hosts: an X310 with a UBX board, and an array that takes a beam
# index on its pins. Start it first: beamrig run cart-tx.yaml. See docs/guides/two-hosts.md
hosts:
  role: tx
  address: 127.0.0.1:5777  # write this host's own address on the cart's network
  key: keys/tx.key         # from `beamrig keys -o keys`

radio:
  driver: usrp
  args: type=x300,addr=192.168.40.2
  carrier: 28 GHz
  intermediate: 3 GHz
  sample_rate: 25 MHz

link:
  max_tx_gain: 20          # holds whatever the receiver asks for

tx_array:
  driver: gpio
  beams: 64
