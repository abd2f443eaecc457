# A user who walks and turns, with nobody else in the room.
#   beamrig track examples/tracking/turn.yaml --simulate --episodes 100 -o runs/turn
data: scene:crowd,people=0
tx_array: {shape: 16x1}
rx_array: {shape: 16x1}
snr: -5
pnr: 5
methods: [sweep, omp, neighbour, kalman, multitrack]

# Tuned for this case. multitrack runs on its defaults.
sweep: {period: 35 ms}
omp: {probes: 40, period: 20 ms}
neighbour: {period: 5 ms, step: 0.2, search: 16, timer: 2 s}
kalman: {period: 25 ms, search: 16, drop: 9, timer: 2 s}
