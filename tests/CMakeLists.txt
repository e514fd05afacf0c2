pkg_check_modules(CRITERION REQUIRED IMPORTED_TARGET criterion)
pkg_check_modules(MPFR REQUIRED IMPORTED_TARGET mpfr)
pkg_check_modules(NANOMSG REQUIRED IMPORTED_TARGET nanomsg)

file(GLOB support CONFIGURE_DEPENDS support/*.c)
add_library(support OBJECT ${support})
target_link_libraries(support PUBLIC ppclient daemon PkgConfig::CRITERION PkgConfig::MPFR PkgConfig::NANOMSG)

# Each NAME.c, and each directory NAME of C files, is one program, bin/test-NAME. It runs in the source tree's root.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.c */*.c)
list(FILTER sources EXCLUDE REGEX "^(support|fuzz|doubles|mpi)/")
foreach(source IN LISTS sources)
  string(REGEX MATCH "^[^./]+" name ${source})
  if(NOT TARGET test-${name})
    add_executable(test-${name})
    target_link_libraries(test-${name} PRIVATE support)
    set_target_properties(test-${name} PROPERTIES BUILD_RPATH_USE_ORIGIN ON)
    add_dependencies(test-${name} ppd)
    add_test(NAME ${name} COMMAND test-${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  endif()
  target_sources(test-${name} PRIVATE ${source})
endforeach()

add_dependencies(test-server example-sum)

file(GLOB extras CONFIGURE_DEPENDS fuzz/CMakeLists.txt doubles/CMakeLists.txt python/CMakeLists.txt
                                   mpi/CMakeLists.txt)
foreach(extra IN LISTS extras)
  get_filename_component(directory ${extra} DIRECTORY)
  add_subdirectory(${directory})
endforeach()
