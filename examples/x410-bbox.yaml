# An X410 behind 28 GHz converters, and a TMYTEK BBox at the transmitter. Load its beams and set its
# fast parallel mode with TMYTEK's software first. Wiring: docs/guides/wiring.md
radio:
  driver: usrp
  args: type=x4xx,addr=192.168.10.2
  carrier: 28 GHz
  intermediate: 3.5 GHz
  sample_rate: 61.44 MHz
  gpio_voltage: 3.3 V      # as in TMYTEK's code for the X410; another array may take only 1.8 V
  tx: {antenna: TX/RX0}
  rx: {antenna: RX1}

link:
  max_tx_gain: 40

tx_array:
  driver: bbox
  shape: 4x4
  pins: [3, 4, 5, 0, 6, 2, 9]   # CLK, PDI, SDI, CSB, LDB, TX_EN, RX_EN on GPIO0

methods: [sweep]
