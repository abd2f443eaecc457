# A turntable for `beamrig pattern`, driven by a GRBL board whose X axis counts degrees. Copy this
# part into your rig's file. On its own, it turns the table while the twin measures.
turntable:
  port: /dev/ttyUSB0
  lines:
    - "G90 G0 X{azimuth}"  # GRBL says ok as soon as it has planned the move,
    - "G4 P0"              # and to this pause only when the move has ended
