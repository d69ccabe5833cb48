find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_package(ITK 5.4 REQUIRED COMPONENTS
    ITKGDCM ITKIOGDCM ITKIOJPEG ITKIOMeta ITKIONIFTI ITKIONRRD ITKIOPNG ITKIOTIFF)

# Tasks are data under resources/, compiled in so that the programs need no files beside them.
file(GLOB task_files CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/resources/tasks/*.json")
set(task_texts "")
foreach(task_file IN LISTS task_files)
    file(READ "${task_file}" task_text)
    string(APPEND task_texts "R\"json(${task_text})json\",\n")
endforeach()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${task_files})
file(CONFIGURE OUTPUT generated/task_texts.inc CONTENT "@task_texts@" @ONLY)

add_library(engine STATIC
    cache.cpp
    catalog.cpp
    device_choice.cpp
    document.cpp
    evaluator.cpp
    geometry.cpp
    history.cpp
    image.cpp
    io/completeness.cpp
    io/dicom.cpp
    io/formats.cpp
    io/itk_decode.cpp
    io/read_image.cpp
    io/replace_file.cpp
    io/write_image.cpp
    layer_style.cpp
    off_thread.cpp
    ops/distance.cpp
    ops/select.cpp
    ops/smooth.cpp
    ops/threshold.cpp
    param.cpp
    pipeline.cpp
    preview.cpp
    samples.cpp
    scheduler.cpp
    source.cpp
    task.cpp)
target_include_directories(engine PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/generated")
target_link_libraries(engine
    PUBLIC kernels Threads::Threads
    PRIVATE nlohmann_json::nlohmann_json ZLIB::ZLIB ${ITK_LIBRARIES})
