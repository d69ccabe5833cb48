find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_package(ITK 5.4 REQUIRED COMPONENTS
    ITKGDCM ITKIOBMP ITKIOJPEG ITKIOMeta ITKIONRRD ITKIOPNG ITKNIFTI ITKNrrdIO)
find_package(BZip2 REQUIRED)
find_package(PNG REQUIRED)
find_package(TIFF REQUIRED)
find_package(pugixml REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_library(exif_library exif REQUIRED)
find_library(yaml_library yaml REQUIRED)

# Tasks and colour maps are data under resources/,
# compiled in so that the programs need no files beside them.
file(GLOB task_files CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/resources/tasks/*.json")
set(task_texts "")
foreach(task_file IN LISTS task_files)
    file(READ "${task_file}" task_text)
    string(APPEND task_texts "R\"json(${task_text})json\",\n")
endforeach()
file(CONFIGURE OUTPUT generated/task_texts.inc CONTENT "@task_texts@" @ONLY)
set(colour_file "${PROJECT_SOURCE_DIR}/resources/colour_maps.json")
file(READ "${colour_file}" colour_text)
file(CONFIGURE OUTPUT generated/colour_maps.inc CONTENT "R\"json(@colour_text@)json\"" @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${task_files} "${colour_file}")

# These operations share the names of their helpers, so they are not batched.
add_library(engine STATIC
    ops/circles.cpp
    ops/count.cpp
    ops/distance.cpp
    ops/select.cpp
    ops/smooth.cpp
    ops/suppress.cpp
    ops/threshold.cpp)
add_batch(engine operations
    chart.cpp grids.cpp ops/align.cpp ops/common.cpp ops/compare.cpp ops/drawn.cpp
    ops/filters.cpp ops/margin.cpp ops/mask_pair.cpp ops/measure.cpp ops/morphology.cpp
    ops/painted.cpp ops/pieces.cpp ops/reshape.cpp ops/split.cpp ops/structure.cpp
    ops/superpixels.cpp ops/thickness.cpp ops/two_masks.cpp)
add_batch(engine masks masks/*.cpp)
add_batch(engine annotations annotations/*.cpp)
add_batch(engine json colour_maps.cpp json.cpp project*.cpp task.cpp)
add_batch(engine study overlay.cpp study/*.cpp)
add_batch(engine detections detections/*.cpp ops/detections.cpp)
add_batch(engine tuning sheet.cpp tuning/*.cpp)
add_batch(engine files io/*.cpp)
add_batch(engine tiff io/tiff/*.cpp)
# What threads share. The tests build these once more, under ThreadSanitizer.
set(threaded_sources cache.cpp evaluator.cpp evaluator_sources.cpp image.cpp off_thread.cpp preview.cpp scheduler.cpp)
add_batch(engine threads ${threaded_sources})
list(TRANSFORM threaded_sources PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/")
set(threaded_sources ${threaded_sources} PARENT_SCOPE)
add_batch(engine pipeline
    catalog.cpp device_choice.cpp document.cpp doubts.cpp history.cpp over_time.cpp param.cpp pipeline.cpp
    sha256.cpp source*.cpp)
add_batch(engine values
    geometry.cpp labels.cpp layer_style.cpp objects/*.cpp patch.cpp planes.cpp samples.cpp
    segmentation.cpp surface.cpp table.cpp)
target_precompile_headers(engine PRIVATE ${standard_headers})
if(VOXCALIPER_SANITIZE)
    target_compile_options(engine PRIVATE -Og) # Quicker to build, and it has no hot loops.
endif()
target_compile_definitions(engine PRIVATE VOXCALIPER_VERSION="${PROJECT_VERSION}")
target_include_directories(engine PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/generated")
target_link_libraries(engine
    PUBLIC kernels Threads::Threads
    PRIVATE nlohmann_json::nlohmann_json ZLIB::ZLIB ${ITK_LIBRARIES} BZip2::BZip2 PNG::PNG
        TIFF::TIFF pugixml::pugixml OpenSSL::Crypto "${exif_library}" "${yaml_library}")
include(io/dicom/dicom.cmake)
