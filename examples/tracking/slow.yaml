# The crowd, with slow probes that give only magnitudes, and 50 updates a second.
#   beamrig track examples/tracking/slow.yaml --simulate --episodes 100 -o runs/slow
data: scene:crowd
tx_array: {shape: 16x1}
rx_array: {shape: 16x1}
snr: -5
pnr: 5
track: {phases: false, probe_time: 100 us, interval: 20 ms}
methods: [sweep, omp, neighbour, kalman, multitrack]

# Tuned for this case. multitrack runs on its defaults.
sweep: {period: 80 ms}
omp: {probes: 80, period: 40 ms}
neighbour: {period: 20 ms, step: 0.5, search: 16, drop: 6, retry: 40 ms, timer: 400 ms}
kalman: {period: 20 ms, search: 32, drop: 3, retry: 40 ms, timer: 500 ms}
