# An interpreter that was built without a sanitizer cannot load a library that was built with one.
if(PPD_SANITIZE)
  return()
endif()
add_test(NAME python WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
         COMMAND sh -c [["${PYTHON:-python3}" -m pytest -q -rA -p no:cacheprovider]])
set(paths PATH=path_list_prepend:$<TARGET_FILE_DIR:ppd>
          LD_LIBRARY_PATH=path_list_prepend:$<TARGET_FILE_DIR:ppclient>
          PYTHONPATH=set:${PROJECT_SOURCE_DIR}/client/python
          XDG_CACHE_HOME=set:${PROJECT_BINARY_DIR}/test-cache)
set_tests_properties(python PROPERTIES ENVIRONMENT_MODIFICATION "${paths}" TIMEOUT 600)
