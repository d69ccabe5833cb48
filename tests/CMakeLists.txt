find_package(Python REQUIRED COMPONENTS Interpreter)
find_package(hwy REQUIRED)

set(CMAKE_UNITY_BUILD_BATCH_SIZE 16)
string(REPLACE -O2 -O1 CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
if(VOXCALIPER_SANITIZE)
    # UBSan is slow to compile, and is there for the code under test.
    add_compile_options(-fno-sanitize=undefined)
endif()

# Inputs and answers from SciPy, scikit-image, nibabel and pydicom. Suites find them beside
# themselves, so the folder of tests runs on another machine as it is.
file(GLOB reference_scripts CONFIGURE_DEPENDS support/reference_*.py)
add_custom_command(
    OUTPUT reference/answers.json
    COMMAND Python::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/support/make_reference.py" reference
    DEPENDS support/make_reference.py ${reference_scripts})
add_custom_target(reference DEPENDS reference/answers.json)
file(GLOB stored_files CONFIGURE_DEPENDS engine/version_*.voxcal engine/*.json kernels/*.json)
foreach(file IN LISTS stored_files)
    cmake_path(GET file FILENAME name)
    configure_file("${file}" reference/${name} COPYONLY)
endforeach()

add_library(scenes STATIC support/scenes.cpp)
target_link_libraries(scenes PUBLIC engine)

add_library(testing STATIC)
add_batch(testing support support/masks.cpp support/steps.cpp support/suites.cpp support/testing.cpp)
target_link_libraries(testing PUBLIC scenes Qt6::Test)
target_compile_definitions(testing
    PRIVATE VOXCALIPER_DEFAULT_DATA="${PROJECT_SOURCE_DIR}/../shared/data")
add_dependencies(testing reference)

function(add_test_program program)
    add_executable(${program} ${ARGN})
    target_link_libraries(${program} PRIVATE testing)
    set_target_properties(${program} PROPERTIES AUTOMOC ON UNITY_BUILD ON)
    # GCC takes a batched source for a header, and then warns of its unnamed namespace.
    target_compile_options(${program} PRIVATE -Wno-subobject-linkage)
    # It is empty, and clang-tidy has no need of it.
    set_source_files_properties(
        "${CMAKE_CURRENT_BINARY_DIR}/${program}_autogen/mocs_compilation.cpp"
        PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
    add_dependencies(generated_sources ${program}_autogen)
endfunction()

# What clang-tidy needs before it can parse the tests.
add_custom_target(generated_sources)

if(NOT VOXCALIPER_SANITIZE)
    # Its own copies of the threaded sources take the place of the engine's.
    add_test_program(thread_tests support/engine_main.cpp ${threaded_sources})
    target_compile_options(thread_tests PRIVATE -O0 -g1 -fsanitize=thread)
    target_link_options(thread_tests PRIVATE -fsanitize=thread)
    set_target_properties(thread_tests PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endif()

# add_suite(FOLDER/NAME [BOTH_DEVICES | CUDA_ONLY] [THREADED])
# A suite is one test for each device, so that CUDA shows as skipped where there is no card.
# A THREADED one also runs under ThreadSanitizer.
function(add_suite path)
    cmake_parse_arguments(suite "BOTH_DEVICES;CUDA_ONLY;THREADED" "" "" ${ARGN})
    cmake_path(GET path FILENAME name)
    set(program engine_tests)
    if(path MATCHES "^(app|ui)/")
        set(program window_tests)
    endif()
    target_sources(${program} PRIVATE ${path}_test.cpp)

    if(suite_THREADED AND TARGET thread_tests)
        target_sources(thread_tests PRIVATE ${path}_test.cpp)
        add_test(NAME ${path}:tsan COMMAND thread_tests ${name})
        set_tests_properties(${path}:tsan PROPERTIES TIMEOUT 600 ENVIRONMENT
            "TSAN_OPTIONS=suppressions='${CMAKE_CURRENT_SOURCE_DIR}/support/tsan_suppressions.txt'")
    endif()

    set(devices cpu)
    if(suite_CUDA_ONLY)
        set(devices cuda)
    elseif(suite_BOTH_DEVICES AND NOT VOXCALIPER_SANITIZE)
        list(APPEND devices cuda)
    endif()
    foreach(device IN LISTS devices)
        add_test(NAME ${path}:${device} COMMAND ${program} ${name})
        set_tests_properties(${path}:${device} PROPERTIES
            ENVIRONMENT "VOXCALIPER_TEST_DEVICE=${device}"
            SKIP_REGULAR_EXPRESSION "SKIP +: [A-Za-z]+::initTestCase"
            TIMEOUT 600)
        if(program STREQUAL "window_tests")
            # Windows would cover each other, and take each other's keyboard.
            set_tests_properties(${path}:${device} PROPERTIES RESOURCE_LOCK display)
        endif()
    endforeach()
endfunction()

add_test_program(engine_tests support/engine_main.cpp)
target_link_libraries(engine_tests PRIVATE hwy::hwy)
add_suite(kernels/banded_envelope)
add_suite(kernels/circles BOTH_DEVICES)
add_suite(kernels/classic_circles BOTH_DEVICES)
add_suite(kernels/components BOTH_DEVICES)
add_suite(kernels/distance BOTH_DEVICES)
add_suite(kernels/forest BOTH_DEVICES)
add_suite(kernels/gaussian BOTH_DEVICES)
add_suite(kernels/grow BOTH_DEVICES)
add_suite(kernels/histogram BOTH_DEVICES)
add_suite(kernels/memory_limits)
add_suite(kernels/launches BOTH_DEVICES)
add_suite(kernels/mesh BOTH_DEVICES)
add_suite(kernels/network BOTH_DEVICES)
add_suite(kernels/order)
add_suite(kernels/packing)
add_suite(kernels/polygons BOTH_DEVICES)
add_suite(kernels/spare_blocks)
add_suite(kernels/stars BOTH_DEVICES)
add_suite(kernels/superpixels BOTH_DEVICES)
add_suite(kernels/suppress BOTH_DEVICES)
add_suite(kernels/thickness BOTH_DEVICES)
add_suite(kernels/threshold BOTH_DEVICES)
add_suite(kernels/vectors)
add_suite(kernels/watershed BOTH_DEVICES)
add_suite(engine/analysis BOTH_DEVICES)
add_suite(engine/annotations)
add_suite(engine/cache THREADED)
add_suite(engine/classify BOTH_DEVICES)
add_suite(engine/detections BOTH_DEVICES)
add_suite(engine/dicom)
add_suite(engine/document)
add_suite(engine/evaluator BOTH_DEVICES)
add_suite(engine/failed_writes)
add_suite(engine/files)
add_suite(engine/drafts)
add_suite(engine/resuming)
add_suite(engine/glimpse)
add_suite(engine/instruments)
add_suite(engine/labels BOTH_DEVICES)
add_suite(engine/margin BOTH_DEVICES)
add_suite(engine/masks BOTH_DEVICES)
add_suite(engine/measure BOTH_DEVICES)
add_suite(engine/nuclei BOTH_DEVICES)
add_suite(engine/objects BOTH_DEVICES)
add_suite(engine/oblique BOTH_DEVICES)
add_suite(engine/offers)
add_suite(engine/open)
add_suite(engine/placing BOTH_DEVICES)
add_suite(engine/project)
add_suite(engine/public_data BOTH_DEVICES)
add_suite(engine/readable)
add_suite(engine/scheduler THREADED)
add_suite(engine/registration BOTH_DEVICES)
add_suite(engine/segments BOTH_DEVICES)
add_suite(engine/sheet)
add_suite(engine/spots BOTH_DEVICES)
add_suite(engine/strokes BOTH_DEVICES)
add_suite(engine/switching)
add_suite(engine/tiff)
add_suite(engine/tiles BOTH_DEVICES)
add_suite(engine/tuning BOTH_DEVICES)
add_suite(engine/vessel BOTH_DEVICES)
# A fresh build knows no times yet, and would leave a core idle while these run last.
set_tests_properties(engine/nuclei:cpu engine/open:cpu engine/tiles:cpu PROPERTIES COST 100)

if(NOT VOXCALIPER_SANITIZE)
    add_suite(engine/card CUDA_ONLY)
    add_suite(engine/public_circles BOTH_DEVICES)
    add_suite(engine/public_labels BOTH_DEVICES)
    add_suite(engine/public_measures BOTH_DEVICES)
    add_suite(engine/sam)

    add_test_program(window_tests
        support/cuda_faults.cpp support/driver.cpp support/monkey.cpp support/window_main.cpp)
    target_link_libraries(window_tests PRIVATE ui)
    target_compile_options(window_tests PRIVATE -O0) # They take longer to build than to run.
    foreach(call GetLastError GraphicsGLRegisterImage GraphicsMapResources MallocFromPoolAsync
            MemcpyAsync StreamSynchronize)
        target_link_options(window_tests PRIVATE "LINKER:--wrap=cuda${call}")
    endforeach()
    add_dependencies(window_tests voxcaliper voxcaliper-cli)
    add_suite(app/command_line BOTH_DEVICES)
    set_property(TEST app/command_line:cpu app/command_line:cuda
        APPEND PROPERTY ENVIRONMENT_MODIFICATION "PATH=path_list_prepend:${VOXCALIPER_PROGRAM_DIR}")

    add_test(NAME app/read_back
        COMMAND Python::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/app/read_back_test.py"
            $<TARGET_FILE:voxcaliper-cli> "${CMAKE_CURRENT_BINARY_DIR}/reference/files")
    foreach(name coco evaluation study)
        add_test(NAME app/${name}
            COMMAND Python::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/app/${name}_test.py"
                $<TARGET_FILE:voxcaliper-cli> "${PROJECT_SOURCE_DIR}/../shared/data")
    endforeach()

    # These make their own inputs, and run the command line on them.
    file(GLOB scripts CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" cli/*_test.py)
    foreach(script IN LISTS scripts)
        string(REPLACE _test.py "" name ${script})
        add_test(NAME ${name}
            COMMAND Python::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/${script}"
                $<TARGET_FILE:voxcaliper-cli>)
    endforeach()

    add_subdirectory(python)

    add_test(NAME app/install
        COMMAND Python::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/app/install_test.py"
            "${PROJECT_BINARY_DIR}")
    set_tests_properties(app/install PROPERTIES RESOURCE_LOCK display)

    add_suite(ui/analysing BOTH_DEVICES)
    add_suite(ui/card_faults CUDA_ONLY)
    add_suite(ui/comfort)
    add_suite(ui/counting BOTH_DEVICES)
    add_suite(ui/figures BOTH_DEVICES)
    add_suite(ui/first_steps)
    add_suite(ui/interop CUDA_ONLY)
    add_suite(ui/labelling BOTH_DEVICES)
    add_suite(ui/large_images BOTH_DEVICES)
    add_suite(ui/learning BOTH_DEVICES)
    add_suite(ui/measuring BOTH_DEVICES)
    add_suite(ui/monkey BOTH_DEVICES)
    add_suite(ui/opening BOTH_DEVICES)
    add_suite(ui/planes BOTH_DEVICES)
    add_suite(ui/plug_in)
    add_suite(ui/projects BOTH_DEVICES)
    add_suite(ui/python_steps)
    add_suite(ui/questions)
    add_suite(ui/registering BOTH_DEVICES)
    add_suite(ui/reviewing BOTH_DEVICES)
    add_suite(ui/segmenting BOTH_DEVICES)
    add_suite(ui/step_list)
    add_suite(ui/studies BOTH_DEVICES)
    add_suite(ui/surfaces BOTH_DEVICES)
    add_suite(ui/sweeping BOTH_DEVICES)
    add_suite(ui/live BOTH_DEVICES)
    add_suite(ui/views BOTH_DEVICES)
    add_suite(ui/workflow BOTH_DEVICES)

    add_subdirectory(benchmarks)
endif()
