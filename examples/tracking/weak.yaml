# The crowd, with 5 dB less for the data and 10 dB less for the probes.
#   beamrig track examples/tracking/weak.yaml --simulate --episodes 100 -o runs/weak
data: scene:crowd
tx_array: {shape: 16x1}
rx_array: {shape: 16x1}
snr: -10
pnr: -5
methods: [sweep, omp, neighbour, kalman, multitrack]

# Tuned for this case. multitrack runs on its defaults.
sweep: {period: 35 ms}
omp: {probes: 200, period: 30 ms}
neighbour: {period: 5 ms, step: 0.25, search: 256, drop: 9, retry: 20 ms, timer: 500 ms}
kalman: {period: 5 ms, search: 128, drop: 3, retry: 25 ms, timer: 450 ms}
