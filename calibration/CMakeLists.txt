beamrig_module(calibration USES base formats PACKAGES lapacke openblas)
