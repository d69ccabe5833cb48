find_package(CUDAToolkit REQUIRED)
find_package(TBB REQUIRED)
find_package(hwy REQUIRED)
# Unlike std::format, it is not compiled anew into every source.
find_package(fmt REQUIRED)

add_library(kernels STATIC
    circles/circles.cpp
    circles/circles_cpu.cpp
    circles/circles_cuda.cu
    circles/classic.cpp
    circles/guess.cpp
    circles/neighbours.cpp
    circles/noise.cpp
    circles/pyramid.cpp
    combine/combine.cu
    convert/convert.cu
    distance/distance.cpp
    distance/distance_cpu.cpp
    distance/distance_cuda.cu
    distance/weights.cpp
    gaussian/gaussian.cpp
    gaussian/gaussian_cpu.cpp
    gaussian/gaussian_cuda.cu
    histogram/histogram.cpp
    histogram/histogram_cpu.cpp
    histogram/histogram_cuda.cu
    runtime/child_process.cpp
    runtime/cuda_context.cpp
    runtime/device.cpp
    runtime/gl_interop.cpp
    runtime/parallel.cpp
    runtime/platform.cpp
    runtime/sort.cu
    suppress/suppress.cpp
    suppress/suppress_cpu.cpp
    suppress/suppress_cuda.cu
    threshold/threshold.cpp
    threshold/threshold_cpu.cpp
    threshold/threshold_cuda.cu)
target_include_directories(kernels PUBLIC "${PROJECT_SOURCE_DIR}")
target_link_libraries(kernels PUBLIC fmt::fmt)
target_precompile_headers(kernels PRIVATE ${standard_headers})

# The static CUDA runtime loads the driver on first use, so the programs start without one.
target_link_libraries(kernels PRIVATE CUDA::cudart_static TBB::tbb hwy::hwy hwy::hwy_contrib)

# AVX-512, AVX2 and plain x86-64 cover today's processors; each further target costs build time.
target_compile_definitions(kernels PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:HWY_DISABLED_TARGETS=~(HWY_AVX3|HWY_AVX2|HWY_SSE2|HWY_EMU128|HWY_SCALAR)>")

if(VOXCALIPER_SANITIZE)
    # The CUDA sources that also hold loops for the CPU.
    string(REPLACE "," ";" sanitizers "${VOXCALIPER_SANITIZE}")
    list(TRANSFORM sanitizers PREPEND "-Xcompiler=-fsanitize=")
    set_source_files_properties(combine/combine.cu convert/convert.cu
        PROPERTIES COMPILE_OPTIONS "${sanitizers}")
else()
    target_compile_options(kernels PRIVATE
        "$<$<COMPILE_LANGUAGE:CXX>:-O3;-fno-math-errno;-fno-trapping-math>")
endif()
