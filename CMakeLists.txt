cmake_minimum_required(VERSION 4.1)

# Machine code for the benchmark card, and PTX that the driver compiles for any other from 7.5 up.
set(CMAKE_CUDA_ARCHITECTURES "75-virtual;90-real" CACHE STRING "CUDA architectures to build")

if(SKBUILD AND NOT DEFINED CMAKE_TOOLCHAIN_FILE)
    set(CMAKE_TOOLCHAIN_FILE "${CMAKE_CURRENT_SOURCE_DIR}/app/python/toolchain.cmake")
endif()

# ITK's CMake package needs C.
project(Voxcaliper VERSION 0.2.0 LANGUAGES C CXX CUDA)

set(VOXCALIPER_SANITIZE "" CACHE STRING "Sanitizers to build with; leaves out the programs")
set(VOXCALIPER_PROGRAM_DIR "${PROJECT_BINARY_DIR}/bin" CACHE PATH "Where the programs are built")
option(VOXCALIPER_CORE_ONLY "Build only the image operations, which need no Qt, VTK or ITK" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_COMPILE_WARNING_AS_ERROR ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

# Fused multiply-add is off everywhere, so that both back ends round alike.
add_compile_options(
    "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow;-Wno-missing-field-initializers>"
    "$<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off>"
    "$<$<COMPILE_LANGUAGE:CUDA>:--fmad=false;--expt-relaxed-constexpr;-lineinfo>"
    "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra,-Wno-missing-field-initializers,-ffp-contract=off>")

if(VOXCALIPER_SANITIZE)
    set(CMAKE_CXX_FLAGS_RELEASE "-O1 -g1 -fno-omit-frame-pointer -D_GLIBCXX_ASSERTIONS")
    string(APPEND CMAKE_CXX_FLAGS " -fsanitize=${VOXCALIPER_SANITIZE} -fno-sanitize-recover=all")
    # That check writes to a pipe, and would die among the writes that a test makes fail.
    string(APPEND CMAKE_CXX_FLAGS " -fno-sanitize=vptr")
endif()

# moc needs no header, and would take a second to read them for each source.
set(CMAKE_AUTOMOC_INCLUDE_DIRECTORIES "${PROJECT_BINARY_DIR}")

# add_batch(TARGET NAME SOURCE...)
# Most of a source's time goes on its libraries' headers and templates, so sources that use the same
# ones compile and lint as one unit. They share their anonymous namespace. A source with a * is a pattern.
function(add_batch target name)
    set(sources ${ARGN})
    set(patterns ${ARGN})
    list(FILTER sources EXCLUDE REGEX "[*]")
    list(FILTER patterns INCLUDE REGEX "[*]")
    if(patterns)
        file(GLOB matches CONFIGURE_DEPENDS ${patterns})
        list(APPEND sources ${matches})
    endif()
    target_sources(${target} PRIVATE ${sources})
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
    set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${name})
endfunction()

# Each library also precompiles these.
set(standard_headers <algorithm> <cmath> <filesystem> <fmt/format.h> <fstream> <functional> <map>
    <memory> <mutex> <optional> <ranges> <variant> <vector>)

add_subdirectory(kernels)
add_subdirectory(engine)
if(NOT VOXCALIPER_SANITIZE)
    add_subdirectory(app/python)
endif()
enable_testing()
add_subdirectory(tests/core)
if(VOXCALIPER_CORE_ONLY)
    return()
endif()

find_package(Qt6 REQUIRED COMPONENTS Core Test)
if(NOT VOXCALIPER_SANITIZE)
    find_package(Qt6 REQUIRED COMPONENTS Widgets OpenGL Svg)
    add_subdirectory(ui)
    add_subdirectory(app)
    add_subdirectory(installer)
endif()

add_subdirectory(tests)
