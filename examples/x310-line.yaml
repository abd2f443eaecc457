# An X310, and a home-built 28 GHz array whose controller speaks the line protocol on a serial port
# and steps on a trigger from the USRP: docs/reference/line-protocol.md
radio:
  driver: usrp
  args: type=x300,addr=192.168.40.2
  carrier: 28 GHz
  intermediate: 3.5 GHz
  tx: {antenna: TX/RX}
  rx: {antenna: RX2}

link:
  max_tx_gain: 20

tx_array:
  driver: line
  shape: 16x1
  bus: serial:/dev/ttyACM0
  # or, with no trigger: command: [examples/line_array.py, --elements, "16"]
  pins: [0]

methods: [sweep, ls, omp]
