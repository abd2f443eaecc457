beamrig_module(dsp USES base PACKAGES fftw3f lapacke openblas LIBRARIES liquid fftw3f_threads)
