# lib/doubles/libcuda.so.1, which tests put in the real driver's place.
if(TARGET gpu_sort)
  find_package(CUDAToolkit REQUIRED)
  add_library(cuda_double SHARED libcuda.c)
  target_include_directories(cuda_double SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_link_libraries(cuda_double PRIVATE PkgConfig::GLIB)
  target_compile_options(cuda_double PRIVATE -Wno-unused-parameter)
  set_target_properties(cuda_double PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1
                                               LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/doubles)
  add_dependencies(test-devices cuda_double)
endif()

# bin/ppd-simulated: the daemon, with two GPUs that run the CPU's code.
add_executable(ppd-simulated simulated_gpus.c ${PROJECT_SOURCE_DIR}/daemon/main.c)
target_link_libraries(ppd-simulated PRIVATE daemon)
target_link_options(ppd-simulated PRIVATE LINKER:--wrap=cuda_open)
add_dependencies(test-graph ppd-simulated)
