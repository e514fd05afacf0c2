# Skeletons and the standard library are real files, which the assembler embeds.
file(GLOB_RECURSE texts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} skeletons/*.h std/*.pp)
list(TRANSFORM texts REPLACE "(.+)" "EMBED(\"\\1\")\n" OUTPUT_VARIABLE rows)
list(JOIN rows "" rows)
file(CONFIGURE OUTPUT embedded_files.h CONTENT "${rows}")
list(TRANSFORM texts PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
set_source_files_properties(embedded.c PROPERTIES
  OBJECT_DEPENDS "${texts}"
  INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR}
  COMPILE_DEFINITIONS KERNELS_DIRECTORY="${CMAKE_CURRENT_SOURCE_DIR}")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(kernels STATIC ${sources})
target_link_libraries(kernels PUBLIC proto PkgConfig::GLIB m)
