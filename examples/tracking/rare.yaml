# The slow case with an update every 80 ms, and a user who does not turn.
#   beamrig track examples/tracking/rare.yaml --simulate --episodes 100 -o runs/rare
data: scene:crowd,swing=0
tx_array: {shape: 16x1}
rx_array: {shape: 16x1}
snr: -5
pnr: 5
track: {phases: false, probe_time: 100 us, interval: 80 ms}
methods: [sweep, omp, neighbour, kalman, multitrack]

# Tuned for this case. multitrack runs on its defaults.
sweep: {period: 240 ms}
omp: {probes: 160, period: 160 ms}
neighbour: {period: 80 ms, step: 0.2, search: 32, drop: 3, retry: 80 ms, timer: 500 ms}
kalman: {period: 80 ms, search: 32, drop: 4, retry: 80 ms, timer: 300 ms}
