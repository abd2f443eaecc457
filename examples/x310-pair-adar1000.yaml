# Two X310s on one 10 MHz and one PPS, with X-band mixers. Two ADAR1000s steer the receiver.
# Wiring: docs/guides/wiring.md
radio:
  driver: usrp
  carrier: 10.5 GHz
  intermediate: 2.2 GHz
  clock_source: external
  time_source: external
  tx: {args: "type=x300,addr=192.168.40.2", antenna: TX/RX}
  rx: {args: "type=x300,addr=192.168.50.2", antenna: RX2}

link:
  max_tx_gain: 15

rx_array:
  driver: adar1000
  shape: 8x1
  bus: ftdi
  pins: [0]                # RX_LOAD of both chips, from the receiving USRP

methods: [sweep, ls]
