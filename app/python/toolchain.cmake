# pip builds the wheel with conda-forge's compilers, so that it rounds as the programs do and needs
# no CUDA toolkit or library from the system.
if(NOT DEFINED ENV{VOXCALIPER_TOOLCHAIN})
    execute_process(COMMAND bash "${CMAKE_CURRENT_LIST_DIR}/../../dev" toolchain
        COMMAND_ERROR_IS_FATAL ANY OUTPUT_VARIABLE folder OUTPUT_STRIP_TRAILING_WHITESPACE)
    set(ENV{VOXCALIPER_TOOLCHAIN} "${folder}") # This file is read for every check of a compiler.
endif()
set(VOXCALIPER_TOOLCHAIN "$ENV{VOXCALIPER_TOOLCHAIN}")
set(CMAKE_C_COMPILER "${VOXCALIPER_TOOLCHAIN}/bin/x86_64-conda-linux-gnu-gcc")
set(CMAKE_CXX_COMPILER "${VOXCALIPER_TOOLCHAIN}/bin/x86_64-conda-linux-gnu-g++")
set(CMAKE_CUDA_COMPILER "${VOXCALIPER_TOOLCHAIN}/bin/nvcc")
set(CMAKE_CUDA_HOST_COMPILER "${CMAKE_CXX_COMPILER}")
set(CMAKE_CXX_FLAGS_INIT -ftree-vectorize)
set(CMAKE_PREFIX_PATH "${VOXCALIPER_TOOLCHAIN}" "${VOXCALIPER_TOOLCHAIN}/targets/x86_64-linux")
