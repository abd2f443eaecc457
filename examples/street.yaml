# The LIDAR paper's link on the twin: 32 elements at the base station and 8 on the vehicle, which
# makes 256 pairs of beams. See docs/guides/lidar-loop.md.
tx_array:
  shape: 32x1
rx_array:
  shape: 8x1
