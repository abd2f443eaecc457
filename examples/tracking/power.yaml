# The crowd, with probes that give only magnitudes.
#   beamrig track examples/tracking/power.yaml --simulate --episodes 100 -o runs/power
data: scene:crowd
tx_array: {shape: 16x1}
rx_array: {shape: 16x1}
snr: -5
pnr: 5
track: {phases: false}
methods: [sweep, omp, neighbour, kalman, multitrack]

# Tuned for this case. multitrack runs on its defaults.
sweep: {period: 35 ms}
omp: {probes: 150, period: 30 ms}
neighbour: {period: 5 ms, step: 0.2, search: 32, drop: 8, retry: 10 ms, timer: 110 ms}
kalman: {period: 20 ms, search: 32, drop: 6, retry: 10 ms, timer: 200 ms}
