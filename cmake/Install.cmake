# `cmake --install`, the Debian package, and the library inside the Python wheel.
include(GNUInstallDirs)

# What is installed is built with its installed RUNPATH. CMake would otherwise pad the build's with
# empty entries, and the loader takes those for the working folder.
foreach(target beamrig_cli beamrig_shared watchdog module_cuda module_iio module_twin module_usrp)
  if(TARGET ${target})
    set_target_properties(${target} PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)
  endif()
endforeach()
# The link path leaves out folders inside the project, where scripts/check-uhd keeps its UHD.
set(uhd_folders ${uhd_LIBRARY_DIRS})
list(REMOVE_ITEM uhd_folders ${CMAKE_C_IMPLICIT_LINK_DIRECTORIES})
set_target_properties(module_twin module_usrp PROPERTIES INSTALL_RPATH "${uhd_folders}")

if(SKBUILD)
  # A wheel cannot hold the links of a versioned library.
  set_property(TARGET beamrig_shared PROPERTY VERSION)
  set_property(TARGET beamrig_shared PROPERTY SOVERSION)
  install(TARGETS beamrig_shared LIBRARY)
  install(TARGETS beamrig_command LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
  return()
endif()

file(RELATIVE_PATH bin_to_lib /${CMAKE_INSTALL_BINDIR} /${CMAKE_INSTALL_LIBDIR})
# In the build, the library lies beside the command.
set_target_properties(beamrig_cli PROPERTIES INSTALL_RPATH "$ORIGIN;$ORIGIN/${bin_to_lib}")
set_target_properties(beamrig_shared PROPERTIES EXPORT_NAME beamrig)
install(TARGETS beamrig_cli)
install(TARGETS beamrig_shared EXPORT beamrig INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/ TYPE INCLUDE)
install(DIRECTORY docs examples TYPE DOC USE_SOURCE_PERMISSIONS)
install(FILES README.md TYPE DOC)
install(FILES LICENSE TYPE DOC RENAME copyright)

include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/beamrig)
write_basic_package_version_file(beamrigConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT beamrig NAMESPACE beamrig:: FILE beamrigConfig.cmake DESTINATION ${package_folder})
install(FILES ${PROJECT_BINARY_DIR}/beamrigConfigVersion.cmake DESTINATION ${package_folder})

file(RELATIVE_PATH pkgconfig_to_include /${CMAKE_INSTALL_LIBDIR}/pkgconfig /${CMAKE_INSTALL_INCLUDEDIR})
configure_file(cmake/beamrig.pc.in beamrig.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/beamrig.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

add_custom_command(OUTPUT beamrig.1 beamrig.bash DEPENDS beamrig_cli
                   COMMAND beamrig_cli --man > beamrig.1
                   COMMAND beamrig_cli --bash-completion > beamrig.bash)
add_custom_target(manual ALL DEPENDS beamrig.1 beamrig.bash)
install(FILES ${PROJECT_BINARY_DIR}/beamrig.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${PROJECT_BINARY_DIR}/beamrig.bash RENAME beamrig
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The beamrig project")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# These are loaded on demand, so they are not found above.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libcurl4 | libcurl4t64, libarchive13 | libarchive13t64, libsndfile1")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "fonts-liberation, uhd-host")
include(CPack)
