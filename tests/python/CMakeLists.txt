# A sanitized library cannot be loaded into a plain Python.
if(BEAMRIG_SANITIZE)
  return()
endif()
set(BEAMRIG_PYTHON /usr/bin/python3 CACHE FILEPATH "A Python with NumPy and pytest, for the tests")
file(GLOB programs CONFIGURE_DEPENDS test_*.py)
foreach(source ${programs})
  string(REGEX REPLACE ".*/test_(.*)\\.py" "python.\\1" name ${source})
  add_test(NAME ${name} COMMAND ${BEAMRIG_PYTHON} -B -m pytest -q --tb=short -rs -p no:cacheprovider ${source})
  set_tests_properties(${name} PROPERTIES TIMEOUT 600 ENVIRONMENT
    "PYTHONPATH=${BEAMRIG_ROOT}/python;BEAMRIG_LIBRARY=$<TARGET_FILE:beamrig_shared>")
endforeach()

add_library(standin_buses MODULE buses.c)
target_include_directories(standin_buses SYSTEM PRIVATE ${transport_packages_INCLUDE_DIRS})
set_target_properties(standin_buses PROPERTIES C_VISIBILITY_PRESET default)
set_property(TEST python.watchdog python.arrays_alone APPEND PROPERTY ENVIRONMENT
   STANDIN_BUSES=$<TARGET_FILE:standin_buses>)
