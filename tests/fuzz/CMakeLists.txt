# Each NAME.c is a libFuzzer target, bin/fuzz-NAME. Configure with Clang and
# -DPPD_SANITIZE=fuzzer-no-link,address,undefined.
if(NOT PPD_SANITIZE MATCHES fuzzer)
  return()
endif()
file(GLOB sources CONFIGURE_DEPENDS *.c)
foreach(source IN LISTS sources)
  get_filename_component(name ${source} NAME_WE)
  add_executable(fuzz-${name} ${source})
  target_link_libraries(fuzz-${name} PRIVATE daemon formats)
  target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
endforeach()
