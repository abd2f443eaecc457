# A B210 with two horns that face an OpenSourceRIS, a 16x16 reflecting surface with 1-bit elements.
radio:
  driver: usrp
  args: type=b200
  carrier: 5.53 GHz        # where its two states are 180 degrees apart
  sample_rate: 25 MHz
  tx: {antenna: TX/RX}
  rx: {antenna: RX2}

link:
  max_tx_gain: 60

tx_array:
  driver: ris
  bus: serial:/dev/ttyUSB0

methods: [sweep]

# Power alone cannot calibrate 1-bit elements, so --rehearse takes them to be alike.
calibrate: {first: false}
twin: {array: {element_phase: 0}}
