if(NOT TARGET ppmpi)
  add_test(NAME mpi COMMAND echo "ok 1 - mpi # SKIP built without PPD_MPI")
  set_tests_properties(mpi PROPERTIES SKIP_REGULAR_EXPRESSION SKIP)
  return()
endif()

add_executable(mpi-ranks ranks.c)
target_link_libraries(mpi-ranks PRIVATE ppmpi PkgConfig::GLIB)
add_dependencies(mpi-ranks ppd)

# Open MPI is told that it may run as root and on fewer cores than ranks. It keeps memory to the end, which
# LeakSanitizer would report.
set(environment OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
                OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader ASAN_OPTIONS=detect_leaks=0)
set(launch ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG})
add_test(NAME mpi COMMAND ${launch} 5 $<TARGET_FILE:mpi-ranks> $<TARGET_FILE:ppd> ${PROJECT_BINARY_DIR}/test-cache)
add_test(NAME mpi-example COMMAND ${launch} 3 $<TARGET_FILE:example-harmonic> $<TARGET_FILE:ppd> --no-gpu
                                  --cache-dir ${PROJECT_BINARY_DIR}/test-cache)
set_tests_properties(mpi mpi-example PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 600)
# What the tree gives in NumPy.
set_tests_properties(mpi-example PROPERTIES PASS_REGULAR_EXPRESSION "^14.3927307\n$")
