find_package(ITK 5.4 REQUIRED COMPONENTS ITKDistanceMap)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")

# Unlike the tests, the peers are built for speed.
add_compile_options(-O2)

add_executable(kernel_bench itk_peer.cpp kernel_bench.cpp)
target_include_directories(kernel_bench SYSTEM PRIVATE ${ITK_INCLUDE_DIRS})
target_link_libraries(kernel_bench PRIVATE scenes ${ITK_LIBRARIES})

add_executable(analysis_bench analysis_bench.cpp)
target_link_libraries(analysis_bench PRIVATE testing)

add_executable(learning_bench learning_bench.cpp)
target_link_libraries(learning_bench PRIVATE scenes)

add_executable(segmenting_bench segmenting_bench.cpp)
target_link_libraries(segmenting_bench PRIVATE scenes)

add_executable(surfaces_bench surfaces_bench.cpp)
target_link_libraries(surfaces_bench PRIVATE scenes)

add_executable(latency_bench)
add_batch(latency_bench window latency_bench.cpp soak.cpp)
target_link_libraries(latency_bench PRIVATE scenes ui)
