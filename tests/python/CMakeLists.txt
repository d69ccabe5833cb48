# pytest exits with 5 where a whole file is skipped.
function(add_python_test name device)
    add_test(NAME python/${name}:${device} COMMAND Python::Interpreter -B -m pytest -q -rs
        -p no:cacheprovider "${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py")
    set_tests_properties(python/${name}:${device} PROPERTIES SKIP_RETURN_CODE 5 TIMEOUT 600 ENVIRONMENT
        "PYTHONPATH=${PROJECT_BINARY_DIR}/python;VOXCALIPER_BIN=${VOXCALIPER_PROGRAM_DIR};VOXCALIPER_TEST_DEVICE=${device}")
endfunction()

foreach(name detections libraries ndimage programs scipy_suite steps teach)
    add_python_test(${name} cpu)
endforeach()
add_python_test(libraries cuda)
set_tests_properties(python/programs:cpu PROPERTIES RESOURCE_LOCK display)
