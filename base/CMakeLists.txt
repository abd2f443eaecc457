find_package(Threads REQUIRED)
beamrig_module(base LIBRARIES m Threads::Threads)
