find_package(Python REQUIRED COMPONENTS Interpreter)

set(CMAKE_AUTOMOC ON)
string(REPLACE -O2 -O1 CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
if(VOXCALIPER_SANITIZE)
    # UBSan is slow to compile, and is there for the code under test.
    add_compile_options(-fno-sanitize=undefined)
endif()

# Inputs and answers from SciPy, scikit-image, nibabel and pydicom. Suites find them beside
# themselves, so the folder of tests runs on another machine as it is.
add_custom_command(
    OUTPUT reference/answers.json
    COMMAND Python::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/support/make_reference.py" reference
    DEPENDS support/make_reference.py support/reference_dicom.py support/reference_files.py)
add_custom_target(reference DEPENDS reference/answers.json)
configure_file(engine/version_1.voxcal reference/version_1.voxcal COPYONLY)

add_library(scenes STATIC support/scenes.cpp)
target_link_libraries(scenes PUBLIC engine)

add_library(testing STATIC support/testing.cpp)
target_link_libraries(testing PUBLIC scenes Qt6::Test)
set_source_files_properties(support/testing.cpp PROPERTIES
    COMPILE_DEFINITIONS VOXCALIPER_DEFAULT_DATA="${PROJECT_SOURCE_DIR}/../shared/data")
set(common_headers <QJsonObject> <QTemporaryDir> <QTest> ${standard_headers})
target_precompile_headers(testing PRIVATE ${common_headers})
add_dependencies(testing reference)

set(known_races "${CMAKE_CURRENT_SOURCE_DIR}/support/tsan_suppressions.txt")

# add_suite(FOLDER/NAME [BOTH_DEVICES | CUDA_ONLY] [THREADED] [LIBRARIES ...])
# A suite is one test for each device, so that CUDA shows as skipped where there is no card.
# ThreadSanitizer builds have only the THREADED suites.
function(add_suite path)
    cmake_parse_arguments(suite "BOTH_DEVICES;CUDA_ONLY;THREADED" "" "LIBRARIES" ${ARGN})
    if(VOXCALIPER_SANITIZE STREQUAL "thread" AND NOT suite_THREADED)
        return()
    endif()
    cmake_path(GET path FILENAME name)
    add_executable(${name}_test ${path}_test.cpp)
    target_link_libraries(${name}_test PRIVATE testing ${suite_LIBRARIES})
    if(NOT suite_LIBRARIES)
        target_precompile_headers(${name}_test REUSE_FROM testing)
    elseif(suite_LIBRARIES STREQUAL "driver")
        target_precompile_headers(${name}_test REUSE_FROM driver)
    endif()
    set_source_files_properties(
        "${CMAKE_CURRENT_BINARY_DIR}/${name}_test_autogen/mocs_compilation.cpp"
        PROPERTIES SKIP_PRECOMPILE_HEADERS ON) # It is empty.
    set_property(GLOBAL APPEND PROPERTY moc_targets ${name}_test_autogen)

    set(devices cpu)
    if(suite_CUDA_ONLY)
        set(devices cuda)
    elseif(suite_BOTH_DEVICES AND NOT VOXCALIPER_SANITIZE)
        list(APPEND devices cuda)
    endif()
    foreach(device IN LISTS devices)
        add_test(NAME ${path}:${device} COMMAND ${name}_test)
        set_tests_properties(${path}:${device} PROPERTIES
            ENVIRONMENT "VOXCALIPER_TEST_DEVICE=${device};TSAN_OPTIONS=suppressions='${known_races}'"
            SKIP_REGULAR_EXPRESSION "SKIP +: [A-Za-z]+::initTestCase"
            TIMEOUT 600)
        if(suite_LIBRARIES)
            # Windows would cover each other, and take each other's keyboard.
            set_tests_properties(${path}:${device} PROPERTIES RESOURCE_LOCK display)
        endif()
    endforeach()
endfunction()

add_suite(kernels/banded_envelope)
add_suite(kernels/circles BOTH_DEVICES)
add_suite(kernels/classic_circles BOTH_DEVICES)
add_suite(kernels/distance BOTH_DEVICES)
add_suite(kernels/gaussian BOTH_DEVICES)
add_suite(kernels/histogram BOTH_DEVICES)
add_suite(kernels/suppress BOTH_DEVICES)
add_suite(kernels/threshold BOTH_DEVICES)
add_suite(engine/cache THREADED)
add_suite(engine/detections)
add_suite(engine/dicom)
add_suite(engine/document)
add_suite(engine/evaluator BOTH_DEVICES)
add_suite(engine/failed_writes)
add_suite(engine/files)
add_suite(engine/labels BOTH_DEVICES)
add_suite(engine/objects BOTH_DEVICES)
add_suite(engine/project)
add_suite(engine/public_data BOTH_DEVICES)
add_suite(engine/scheduler THREADED)
add_suite(engine/tiff)

if(NOT VOXCALIPER_SANITIZE)
    add_suite(engine/card CUDA_ONLY)
    add_suite(engine/public_circles BOTH_DEVICES)
    add_suite(app/command_line BOTH_DEVICES LIBRARIES Qt6::Gui)
    add_dependencies(command_line_test voxcaliper voxcaliper-cli)
    set_property(TEST app/command_line:cpu app/command_line:cuda
        APPEND PROPERTY ENVIRONMENT_MODIFICATION "PATH=path_list_prepend:${VOXCALIPER_PROGRAM_DIR}")

    add_test(NAME app/read_back
        COMMAND Python::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/app/read_back_test.py"
            $<TARGET_FILE:voxcaliper-cli> "${CMAKE_CURRENT_BINARY_DIR}/reference/files")

    add_library(driver STATIC support/driver.cpp)
    target_link_libraries(driver PUBLIC testing ui)
    target_precompile_headers(driver PRIVATE ${common_headers} <QApplication> <QMainWindow>)
    add_suite(ui/card_faults CUDA_ONLY LIBRARIES driver)
    target_link_options(card_faults_test PRIVATE "LINKER:--wrap=cudaGraphicsGLRegisterImage")
    add_suite(ui/counting BOTH_DEVICES LIBRARIES driver)
    add_suite(ui/interop CUDA_ONLY LIBRARIES driver)
    add_suite(ui/opening BOTH_DEVICES LIBRARIES driver)
    add_suite(ui/projects BOTH_DEVICES LIBRARIES driver)
    add_suite(ui/live BOTH_DEVICES LIBRARIES driver)
    add_suite(ui/views BOTH_DEVICES LIBRARIES driver)
    add_suite(ui/workflow BOTH_DEVICES LIBRARIES driver)

    add_subdirectory(benchmarks)
endif()

# What clang-tidy needs before it can parse the tests.
get_property(moc_targets GLOBAL PROPERTY moc_targets)
add_custom_target(generated_sources)
add_dependencies(generated_sources ${moc_targets})
