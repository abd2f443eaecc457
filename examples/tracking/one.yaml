# The crowd, with 64 elements at the base station and a plain antenna for the user.
#   beamrig track examples/tracking/one.yaml --simulate --episodes 100 -o runs/one
data: scene:crowd
tx_array: {shape: 64x1}
rx_array: {shape: 1x1}
snr: 1
pnr: 11
methods: [sweep, omp, neighbour, kalman, multitrack]

# Tuned for this case. multitrack runs on its defaults.
sweep: {period: 45 ms}
omp: {probes: 32, period: 40 ms}
neighbour: {period: 15 ms, step: 0.2, search: 16, retry: 20 ms, timer: 200 ms}
kalman: {period: 15 ms, search: 16, retry: 20 ms, timer: 200 ms}
