# spy.c stands between the driver's module and libuhd, so the programs export its functions.
set(CMAKE_ENABLE_EXPORTS ON)
add_link_options(LINKER:--no-as-needed)
beamrig_tests(br_experiments PkgConfig::uhd)
add_dependencies(usrp_test_helpers module_twin)
