find_package(CUDAToolkit REQUIRED)
find_package(TBB REQUIRED)
find_package(hwy REQUIRED)
# Unlike std::format, it is not compiled anew into every source.
find_package(fmt REQUIRED)

add_library(kernels STATIC
    circles/circles_cpu.cpp
    circles/circles_cuda.cu
    circles/samples.cu
    circles/votes_cpu.cpp
    circles/walk_cpu.cpp
    distance/distance_cpu.cpp
    distance/distance_cuda.cu
    filters/line_filter_cpu.cpp
    filters/median_cpu.cpp
    forest/vote_cpu.cpp
    gaussian/gaussian_cpu.cpp
    histogram/histogram_cpu.cpp
    network/convolution_cpu.cpp
    scratch/packing_cpu.cpp
    superpixels/bass_cpu.cpp
    superpixels/lab_cpu.cpp
    superpixels/slic_cpu.cpp
    superpixels/tally_cpu.cpp
    suppress/suppress_cpu.cpp
    threshold/threshold_cpu.cpp)
add_batch(kernels plans
    circles/circles.cpp circles/classic.cpp circles/guess.cpp circles/host_image.cpp circles/in_parts.cpp
    circles/neighbours.cpp circles/noise.cpp circles/pyramid.cpp distance/distance.cpp
    distance/step_costs.cpp distance/weights.cpp gaussian/gaussian.cpp histogram/histogram.cpp
    masks/outlines.cpp
    masks/polygons.cpp masks/runs.cpp suppress/suppress.cpp threshold/threshold.cpp
    watershed/prominence.cpp)
add_batch(kernels learning filters/ball.cpp forest/grow.cpp grow/likeness.cpp grow/tolerance.cpp
    labels/farthest.cpp labels/hull.cpp
    network/network.cpp watershed/flood.cpp)
add_batch(kernels runtime
    runtime/child_process.cpp runtime/cuda_context.cpp runtime/device.cpp runtime/gl_interop.cpp
    runtime/memory_limits.cpp runtime/order.cpp runtime/parallel.cpp runtime/platform.cpp
    runtime/scratch_file.cpp runtime/spare_blocks.cpp scratch/palette.cpp)
add_batch(kernels small
    gaussian/gaussian_cuda.cu histogram/histogram_cuda.cu runtime/read_few.cu
    suppress/suppress_cuda.cu threshold/threshold_cuda.cu)
# These also hold loops for the CPU.
set(voxel_loops
    combine/combine.cu convert/convert.cu filters/median.cu filters/top_hat.cu resample/resample.cu
    thickness/thickness.cu thickness/tiles.cu)
set(label_loops
    labels/components.cu labels/components_cpu.cu labels/measure.cu labels/relabel.cu
    runtime/ranked_bits.cu runtime/sort.cu surfaces/surfaces.cu watershed/basins.cu)
add_batch(kernels voxels ${voxel_loops})
add_batch(kernels labels ${label_loops})
add_batch(kernels finders forest/vote.cu network/convolution_cuda.cu spots/spots.cu stars/stars.cu)
add_batch(kernels growing grow/bridges.cu grow/cells.cu grow/compete.cu grow/geodesic.cu grow/wand.cu
    labels/longest.cu)
add_batch(kernels filters
    expression/expression.cu filters/derivatives.cu filters/line_filter.cu filters/mean.cu
    filters/sliding_median.cu)
add_batch(kernels objects labels/cooccurrence.cu labels/moments.cu labels/overlaps.cu labels/ranks.cu)
add_batch(kernels parts distance/slabs.cpp labels/in_parts.cu)
add_batch(kernels registration registration/*.cu)
add_batch(kernels structures skeleton/skeleton.cu stereology/stereology.cu)
add_batch(kernels meshes mesh/mesh.cu mesh/net.cu mesh/smoothing.cu mesh/triangles.cu mesh/vertices.cu)
add_batch(kernels regions
    masks/paint.cu superpixels/bass.cu superpixels/grid.cu superpixels/lab.cu superpixels/merge.cu
    superpixels/pieces.cu superpixels/pieces_cpu.cu superpixels/slic.cu superpixels/split.cu
    superpixels/superpixels.cu)
target_include_directories(kernels PUBLIC "${PROJECT_SOURCE_DIR}")
target_link_libraries(kernels PUBLIC fmt::fmt)
set_target_properties(kernels PROPERTIES POSITION_INDEPENDENT_CODE ON) # For the Python module.
target_precompile_headers(kernels PRIVATE ${standard_headers})

# The static CUDA runtime loads the driver on first use, so the programs start without one.
target_link_libraries(kernels PRIVATE CUDA::cudart_static TBB::tbb hwy::hwy hwy::hwy_contrib)

# AVX-512, AVX2 and plain x86-64 cover today's processors; each further target costs build time.
target_compile_definitions(kernels PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:HWY_DISABLED_TARGETS=~(HWY_AVX3|HWY_AVX2|HWY_SSE2|HWY_EMU128|HWY_SCALAR)>")

# Before this level, rounding down and counting bits are calls. The presets share their CUDA objects,
# so this holds for both.
target_compile_options(kernels PRIVATE
    "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-march=x86-64-v2,-fno-math-errno,-fno-trapping-math>"
    "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-fno-semantic-interposition>")

set(batches "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/kernels.dir/Unity")
if(VOXCALIPER_SANITIZE)
    # Only the vectors that this machine would choose.
    target_compile_options(kernels PRIVATE
        "$<$<COMPILE_LANGUAGE:CXX>:-DHWY_COMPILE_ONLY_STATIC;-march=native>")
    # No test of this build runs their device code, so it gets the least work.
    set_source_files_properties("${batches}/unity_voxels_cu.cu" "${batches}/unity_labels_cu.cu"
        "${batches}/unity_regions_cu.cu" "${batches}/unity_finders_cu.cu"
        "${batches}/unity_growing_cu.cu" "${batches}/unity_meshes_cu.cu"
        "${batches}/unity_filters_cu.cu" "${batches}/unity_objects_cu.cu"
        "${batches}/unity_structures_cu.cu" PROPERTIES COMPILE_OPTIONS
        "-Ofc=max;-Xcompiler=-O1,-fsanitize=address;-Xcompiler=-fsanitize=undefined")
else()
    target_compile_options(kernels PRIVATE
        "$<$<COMPILE_LANGUAGE:CXX>:-O3;-fno-math-errno;-fno-trapping-math>")
    # Their loops are written for vectors.
    set_source_files_properties("${batches}/unity_filters_cu.cu" "${batches}/unity_structures_cu.cu"
        PROPERTIES COMPILE_OPTIONS -Xcompiler=-O3)
endif()
