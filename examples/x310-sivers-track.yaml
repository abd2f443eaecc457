# The rig of x310-sivers.yaml with both kits steering, for beam tracking.
# See docs/guides/tracking-on-air.md
#   beamrig track examples/x310-sivers-track.yaml --rehearse --episodes 10 -o runs/sivers
radio:
  driver: usrp
  args: type=x300,addr=192.168.40.2
  carrier: 60.48 GHz
  intermediate: 0          # baseband I and Q
  sample_rate: 50 MHz
  tx: {subdev: "A:0", antenna: AB}
  rx: {subdev: "A:0", antenna: AB}

link:
  max_tx_gain: 0           # these boards have no analog gain

tx_array:
  driver: eder60
  spacing: 0.475
  bus: ftdi:SNSP200001
  pins: [0, 1]             # BF_INC, BF_RST; hold BF_RTN low
  gain: 51
  bring_up: [./bring-up-sivers, SNSP200001, SNSP200002, "60.48e9"]

rx_array:
  driver: eder60
  spacing: 0.475
  bus: ftdi:SNSP200002
  pins: [3, 4]

methods: [sweep, kalman, multitrack]

# Tuned for this rig. Each burst holds few probes and costs a lead, so shorter searches pay.
kalman: {search: 64, drop: 3.5, retry: 10 ms, timer: 100 ms}
multitrack: {search: 128, effort: 0.5}

twin: {analog_gain: false}   # for --rehearse
