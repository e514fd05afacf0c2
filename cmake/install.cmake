# What `cmake --install`, CPack and a Python wheel hold.

if(TARGET ppctl)
  file(RELATIVE_PATH library_from_programs ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_target_properties(ppctl PROPERTIES INSTALL_RPATH $ORIGIN/${library_from_programs})
endif()

# A wheel cannot hold links. The package loads one copy of the library, and ppctl, among the scripts, the other.
if(SKBUILD)
  install(TARGETS ppd ppctl DESTINATION ${SKBUILD_SCRIPTS_DIR})
  foreach(directory ppclient ${SKBUILD_DATA_DIR}/${CMAKE_INSTALL_LIBDIR})
    install(FILES $<TARGET_FILE:ppclient> DESTINATION ${directory} RENAME $<TARGET_SONAME_FILE_NAME:ppclient>)
  endforeach()
  return()
endif()

include(CMakePackageConfigHelpers)
set(package_files ${CMAKE_INSTALL_LIBDIR}/cmake/ppd)
install(TARGETS ppclient EXPORT ppd INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES client/ppclient.h client/ppgraph.h proto/pperror.h TYPE INCLUDE)
install(EXPORT ppd NAMESPACE ppd:: FILE ppd-config.cmake DESTINATION ${package_files})
write_basic_package_version_file(ppd-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/ppd-config-version.cmake DESTINATION ${package_files})
file(RELATIVE_PATH headers_from_pkgconfig ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/ppclient.pc.in ppclient.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/ppclient.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
if(PPD_CLIENT_ONLY)
  return()
endif()

install(TARGETS ppd ppctl)
add_subdirectory(systemd)
install(FILES docs/man/ppctl.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES docs/man/libppclient.3 DESTINATION ${CMAKE_INSTALL_MANDIR}/man3)
install(FILES docs/man/ppd.8 DESTINATION ${CMAKE_INSTALL_MANDIR}/man8)
install(FILES client/ppctl/completion.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
        RENAME ppctl)
install(DIRECTORY docs/ TYPE DOC PATTERN man EXCLUDE)
install(DIRECTORY examples TYPE DOC PATTERN CMakeLists.txt EXCLUDE)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The ppd project")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Processes send it kernels, reductions and scans through a small library or ppctl.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "gcc, libc6-dev") # the daemon compiles kernels
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA
    ${PROJECT_SOURCE_DIR}/cmake/debian/postinst ${PROJECT_SOURCE_DIR}/cmake/debian/prerm)
include(CPack)
