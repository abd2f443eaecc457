beamrig_module(transport USES base PACKAGES libserialport libftdi1 libusb-1.0 libzmq)

# Only its headers: http.c loads the library when it is needed.
find_package(PkgConfig REQUIRED)
pkg_check_modules(curl REQUIRED libcurl)
target_include_directories(br_transport SYSTEM PRIVATE ${curl_INCLUDE_DIRS})
target_link_libraries(br_transport PUBLIC ${CMAKE_DL_LIBS})
