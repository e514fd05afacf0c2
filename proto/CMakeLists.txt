file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(proto STATIC ${sources})
target_link_libraries(proto PUBLIC PkgConfig::MSGPACK m)
