pkg_check_modules(NANOMSG REQUIRED IMPORTED_TARGET nanomsg)
pkg_check_modules(JSON REQUIRED IMPORTED_TARGET json-c)
find_library(CSV_LIBRARY csv REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS formats/*.c)
add_library(formats STATIC ${sources})
target_link_libraries(formats PUBLIC ppclient proto PkgConfig::GLIB ${CSV_LIBRARY})

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(ppctl ${sources})
target_link_libraries(ppctl PRIVATE formats PkgConfig::NANOMSG PkgConfig::JSON)
set_target_properties(ppctl PROPERTIES BUILD_RPATH_USE_ORIGIN ON)
