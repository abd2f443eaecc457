beamrig_module(calibration USES base PACKAGES lapacke openblas)
