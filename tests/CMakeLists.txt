find_package(PkgConfig REQUIRED)
pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET GLOBAL cmocka)

add_library(test_support STATIC support/support.c support/network.c support/damage.c)
target_link_libraries(test_support PUBLIC br_base PkgConfig::cmocka)
set_source_files_properties(support/support.c PROPERTIES COMPILE_DEFINITIONS SOURCE_ROOT="${BEAMRIG_ROOT}")

# It replaces malloc, so only the programs that count allocations link it.
add_library(test_allocations OBJECT support/allocations.c)
set_target_properties(test_allocations PROPERTIES C_VISIBILITY_PRESET default)

# beamrig_tests(LIBRARY...) makes a program and a test, FOLDER.NAME, of each test_NAME.c in the
# current folder. The folder's other C files are helpers for them all.
function(beamrig_tests)
  get_filename_component(folder ${CMAKE_CURRENT_SOURCE_DIR} NAME)
  file(GLOB helpers CONFIGURE_DEPENDS *.c)
  file(GLOB programs CONFIGURE_DEPENDS test_*.c)
  list(FILTER helpers EXCLUDE REGEX "/test_[^/]*$")
  set(libraries ${ARGN} test_support)
  if(helpers)
    add_library(${folder}_test_helpers STATIC ${helpers})
    target_link_libraries(${folder}_test_helpers PUBLIC ${libraries})
    set(libraries ${folder}_test_helpers)
  endif()
  foreach(source ${programs})
    string(REGEX REPLACE ".*/test_(.*)\\.c" "${folder}.\\1" name ${source})
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE ${libraries})
    add_test(NAME ${name} COMMAND ${name})
    # Under the sanitizers the longest takes several minutes.
    set_tests_properties(${name} PROPERTIES TIMEOUT 1800 SKIP_RETURN_CODE 77)
  endforeach()
endfunction()

file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(folder ${folders})
  get_filename_component(folder ${folder} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
