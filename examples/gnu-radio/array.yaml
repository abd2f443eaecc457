# A Sivers kit with no radio: beamrig steers it, while another program has the USRP.
# See docs/guides/arrays-alone.md. Add `calibration: FILE` once the kit is calibrated.
tx_array:
  driver: eder60
  spacing: 0.475
  bus: ftdi
