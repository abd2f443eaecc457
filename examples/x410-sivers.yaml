# An X410 and a 28 GHz Sivers kit, which steers at the transmitter. Wiring: docs/guides/wiring.md
radio:
  driver: usrp
  args: type=x4xx,addr=192.168.10.2
  carrier: 28 GHz
  intermediate: 3.5 GHz
  sample_rate: 61.44 MHz
  gpio_voltage: 1.8 V      # the chip takes no more

link:
  max_tx_gain: 40

tx_array:
  driver: eder28
  bus: ftdi
  pins: [0, 1]             # BF_INC, BF_RST

methods: [sweep, ls]
