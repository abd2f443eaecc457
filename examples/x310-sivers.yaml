# An X310 with LFTX and LFRX boards and two Sivers EVK06002 kits at 60 GHz. The transmitting kit
# steers; the receiving kit keeps one beam. Wiring and bring-up: docs/guides/x310-sivers.md
radio:
  driver: usrp
  args: type=x300,addr=192.168.40.2
  carrier: 60.48 GHz
  intermediate: 0          # baseband I and Q
  sample_rate: 50 MHz
  tx: {subdev: "A:0", antenna: AB}
  rx: {subdev: "A:0", antenna: AB}

link:
  max_tx_gain: 0           # these boards have no analog gain

tx_array:
  driver: eder60
  spacing: 0.475           # wavelengths; it fits the vendor's beam books at 60.48 GHz
  bus: ftdi:SNSP200001     # the kit's USB serial number
  pins: [0, 1]             # BF_INC, BF_RST; hold BF_RTN low
  gain: 51                 # 0x33: 3 dB in each of the two transmit stages
  bring_up: [./bring-up-sivers, SNSP200001, SNSP200002, "60.48e9"]

methods: [sweep, ls, omp]

twin: {analog_gain: false}   # for --rehearse
