# A B210 for both ends, and ADI's Phaser board, through its Raspberry Pi. Each of its two chips has an
# IF output of its own, and each output has a receive chain. Beams change only between bursts.
# Wiring: docs/guides/wiring.md
radio:
  driver: usrp
  args: type=b200
  carrier: 10.5 GHz
  intermediate: 2.2 GHz
  sample_rate: 25 MHz
  tx: {antenna: TX/RX}     # add invert if your up-converter's oscillator is above the carrier too
  rx: {channels: [0, 1], antenna: RX2, invert: true}

link:
  max_tx_gain: 70

rx_array:
  driver: adar1000-iio
  bus: ip:phaser.local
  oscillator: 12.7 GHz     # carrier plus intermediate
  shape: 8x1
  spacing: 0.49            # 14 mm at 10.5 GHz
  element_map: [6, 7, 4, 5, 2, 3, 0, 1]

methods: [sweep]
