beamrig_module(radio USES config base formats transport PACKAGES libcrypto LIBRARIES ${CMAKE_DL_LIBS} EXCLUDE "/health\\.c$|/usrp/module/|_iio\\.c$")
add_library(radio_health OBJECT health.c) # the USRP module needs it too
target_sources(br_radio PRIVATE $<TARGET_OBJECTS:radio_health>)
get_filename_component(build_folder ${PROJECT_BINARY_DIR} REALPATH)
include(GNUInstallDirs)
file(RELATIVE_PATH to_libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_property(SOURCE module.c PROPERTY COMPILE_DEFINITIONS
             BUILD_FOLDER="${build_folder}" PROGRAMS_TO_LIBRARIES="${to_libraries}")

# A driver that radio/module.c loads on demand, with the library that only it needs.
find_package(PkgConfig REQUIRED)
function(driver_module name package)
  pkg_check_modules(${package} REQUIRED IMPORTED_TARGET GLOBAL ${package})
  add_library(module_${name} MODULE ${ARGN})
  target_link_libraries(module_${name} PRIVATE br_base PkgConfig::${package})
  set_target_properties(module_${name} PROPERTIES
    PREFIX "" OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/modules)
  install(TARGETS module_${name} DESTINATION ${CMAKE_INSTALL_LIBDIR}/beamrig)
  add_dependencies(br_radio module_${name})
endfunction()

driver_module(iio libiio array/adar1000_iio.c)

enable_language(CXX)
file(GLOB usrp_sources CONFIGURE_DEPENDS usrp/module/*.c usrp/module/*.cpp)
driver_module(usrp uhd $<TARGET_OBJECTS:radio_health> ${usrp_sources})
set_target_properties(module_usrp PROPERTIES CXX_VISIBILITY_PRESET hidden)
