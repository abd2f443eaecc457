# The crowd, with the short probes of arrays that step on pins.
#   beamrig track examples/tracking/fast.yaml --simulate --episodes 100 -o runs/fast
data: scene:crowd
tx_array: {shape: 16x1}
rx_array: {shape: 16x1}
snr: -5
pnr: 5
track: {probe_time: 2.56 us}
methods: [sweep, omp, neighbour, kalman, multitrack]

# Tuned for this case. multitrack runs on its defaults.
sweep: {period: 15 ms}
omp: {probes: 128, period: 10 ms}
neighbour: {period: 5 ms, step: 0.17, search: 64, drop: 4.5, retry: 10 ms, timer: 60 ms}
kalman: {period: 5 ms, search: 64, drop: 3.5, retry: 10 ms, timer: 60 ms}
