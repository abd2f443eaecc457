# Rate against PNR and probes on the twin. On a rig, add its keys and take the comments off below.
methods: [ls, omp, bayes]
run:
  frames: 100
campaign:
  pnr: [0, 5, 10, 20]
  probes: [8, 16]
  repeats: 3
  # positions: [-30, -15, 0, 15, 30]
  # command: [./turntable, --angle, "{position}"]
