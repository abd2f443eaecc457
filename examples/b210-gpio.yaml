# Two free-running B210s behind 28 GHz converters. The transmitter's front end takes one of 16 stored
# beams from four pins. Wiring: docs/guides/wiring.md
radio:
  driver: usrp
  carrier: 28 GHz
  intermediate: 3.5 GHz
  sample_rate: 25 MHz
  tx: {args: "type=b200,serial=3100001", antenna: TX/RX}
  rx: {args: "type=b200,serial=3100002", antenna: RX2}

link:
  max_tx_gain: 70

tx_array:
  driver: gpio
  shape: 16x1
  pins: [0, 1, 2, 3]       # lowest bit first
  enable_pin: 7

methods: [sweep]
