pkg_check_modules(UV REQUIRED IMPORTED_TARGET libuv)
pkg_check_modules(SYSTEMD REQUIRED IMPORTED_TARGET libsystemd)
pkg_check_modules(INIH REQUIRED IMPORTED_TARGET inih)
pkg_check_modules(JSON REQUIRED IMPORTED_TARGET json-c)
find_package(Threads REQUIRED)

# All but main(), so that tests and fuzzers can link it too. cuda/ adds its own sources to this target.
file(GLOB sources CONFIGURE_DEPENDS *.c cpu/*.c graph/*.c jit/*.c memory/*.c server/*.c)
list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/main.c)
add_library(daemon STATIC ${sources})
target_link_libraries(daemon PUBLIC kernels PkgConfig::UV PkgConfig::SYSTEMD PkgConfig::INIH PkgConfig::JSON
                                    Threads::Threads ${CMAKE_DL_LIBS})
add_subdirectory(cuda)

add_executable(ppd main.c)
target_link_libraries(ppd PRIVATE daemon)
