# A B210 for both ends, and the array of ADI's Phaser board through its Raspberry Pi. Beams change
# only between bursts. Wiring: docs/wiring.md
radio:
  driver: usrp
  args: type=b200
  carrier: 10.5 GHz
  intermediate: 2.2 GHz
  sample_rate: 25 MHz
  tx: {antenna: TX/RX}
  rx: {antenna: RX2}

link:
  max_tx_gain: 70

rx_array:
  driver: adar1000-iio
  bus: ip:phaser.local
  shape: 8x1
  spacing: 0.525           # 15 mm at 10.5 GHz
  element_map: [6, 7, 4, 5, 2, 3, 0, 1]

methods: [sweep]
