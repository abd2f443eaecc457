# The commonest bench: one Sivers kit on USB alone, with no timed pins, rehearsed on the twin.
radio:
  driver: usrp
  rehearse: true
  args: type=x300
  carrier: 60.48 GHz
  intermediate: 0
  sample_rate: 50 MHz
  tx: {subdev: "A:0", antenna: AB}
  rx: {subdev: "A:0", antenna: AB}
link:
  max_tx_gain: 0
tx_array:
  driver: eder60
  bus: ftdi
twin:
  model: x310
  analog_gain: false
  carrier_offset: 20 ppm
  array: {bus_time: 1 ms, bus_jitter: 3 ms}
