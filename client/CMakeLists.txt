file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(ppclient SHARED ${sources})
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/ppclient.map)
set_target_properties(ppclient PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0 LINK_DEPENDS ${exports})
# The library stays loaded, as its thread and fork handlers do.
target_link_options(ppclient PRIVATE LINKER:--version-script=${exports} LINKER:-z,nodelete)
target_link_libraries(ppclient PRIVATE proto)
# ppclient.h includes pperror.h by its bare name, as both are installed side by side.
target_include_directories(ppclient PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>
  $<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}/include>)
configure_file(${PROJECT_SOURCE_DIR}/proto/pperror.h include/pperror.h COPYONLY)
