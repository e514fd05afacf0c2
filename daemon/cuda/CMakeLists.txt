if(PPD_CUDA)
  find_package(CUDAToolkit 12.0 QUIET)
endif()
if(NOT PPD_CUDA OR NOT CUDAToolkit_FOUND)
  message(STATUS "Building without the CUDA back end")
  target_sources(daemon PRIVATE absent.c)
  return()
endif()

# Kernels are compiled at run time for the GPU that is there. Only the sort is compiled now, and slowly, so it has
# machine code for few architectures; the driver compiles its PTX for the others when the daemon first starts.
set(PPD_SORT_ARCHITECTURES "-gencode=arch=compute_75,code=[compute_75,sm_80];-gencode=arch=compute_90,code=sm_90"
    CACHE STRING "nvcc's options for the GPUs that the sort is compiled for")
add_custom_command(OUTPUT sort.o
  COMMAND ${CMAKE_CUDA_COMPILER_LAUNCHER} ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++17 -O2 ${PPD_SORT_ARCHITECTURES}
          -Xcompiler=-fPIC -I${PROJECT_SOURCE_DIR} -c ${CMAKE_CURRENT_SOURCE_DIR}/sort.cu -o sort.o
  DEPENDS sort.cu sort.h ${PROJECT_SOURCE_DIR}/proto/type.h
  COMMENT "Building CUDA object sort.o"
  VERBATIM)
add_library(gpu_sort STATIC sort.o)
set_target_properties(gpu_sort PROPERTIES LINKER_LANGUAGE C)
target_link_libraries(gpu_sort PUBLIC CUDA::cudart_static stdc++ m)

target_sources(daemon PRIVATE compiler.c device.c driver.c flight.c queue.c replay.c stream.c)
target_compile_definitions(daemon PRIVATE CUDA_LIBRARY_DIRECTORY="${CUDAToolkit_LIBRARY_DIR}")
target_link_libraries(daemon PRIVATE gpu_sort)
