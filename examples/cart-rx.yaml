# The cart of a rig with two hosts: a B210 behind a down-converter and a horn. It runs the loop and
# keeps the results: beamrig run cart-rx.yaml -o runs/corridor. See docs/guides/two-hosts.md
hosts:
  role: rx
  address: 127.0.0.1:5777  # write the transmitter's host here
  key: keys/rx.key

radio:
  driver: usrp
  args: type=b200
  carrier: 28 GHz          # as at the transmitter
  intermediate: 3 GHz
  sample_rate: 25 MHz      # likewise

methods: [sweep]
