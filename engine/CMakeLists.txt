find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_package(ITK 5.4 REQUIRED COMPONENTS
    ITKGDCM ITKIOBMP ITKIOJPEG ITKIOMeta ITKIONRRD ITKIOPNG ITKNIFTI ITKNrrdIO)
find_package(DCMTK REQUIRED CONFIG)
find_package(PNG REQUIRED)
find_package(TIFF REQUIRED)
find_package(pugixml REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_library(exif_library exif REQUIRED)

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

# The groups of DCMTK's dictionary that we read; files with implicit types cannot do without.
file(GLOB dictionary "${DCMTK_DIR}/../../../share/dcmtk*/dicom.dic")
file(STRINGS "${dictionary}" entries REGEX "^\\((000[028]|0018|002[08]|0062|300[46]|5[26]00|7FE0|FFFE),")
list(JOIN entries "\n" entries)
file(CONFIGURE OUTPUT generated/dicom_dictionary.inc CONTENT "R\"dic(@entries@\n)dic\"" @ONLY)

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
    chart.cpp grids.cpp objects/measurements.cpp ops/align.cpp ops/common.cpp ops/drawn.cpp
    ops/filters.cpp ops/margin.cpp ops/mask_pair.cpp ops/measure.cpp ops/morphology.cpp
    ops/painted.cpp ops/pieces.cpp ops/reshape.cpp ops/split.cpp ops/structure.cpp
    ops/superpixels.cpp ops/thickness.cpp ops/two_masks.cpp)
add_batch(engine annotations
    annotations/annotation.cpp annotations/dataset.cpp annotations/editing.cpp
    annotations/exports.cpp annotations/imports.cpp annotations/label_images.cpp
    annotations/shape.cpp annotations/strokes.cpp)
add_batch(engine json
    annotations/read_coco.cpp annotations/read_labelme.cpp annotations/records.cpp
    annotations/stored.cpp annotations/write_coco.cpp annotations/yolo.cpp
    io/dicom/decoder.cpp io/embedded_picture.cpp io/slicer_segments.cpp io/tiff/layout.cpp json.cpp
    colour_maps.cpp project.cpp study/records.cpp task.cpp)
add_batch(engine study
    overlay.cpp study/html_report.cpp study/inputs.cpp study/merge.cpp study/results.cpp
    study/run.cpp study/summary.cpp)
add_batch(engine detections
    detections/builder.cpp detections/evaluate.cpp detections/exports.cpp detections/images.cpp
    detections/read.cpp detections/read_coco.cpp detections/read_csv.cpp detections/read_yolo.cpp
    detections/select.cpp detections/set.cpp detections/shown.cpp ops/detections.cpp sheet.cpp
    tuning/axes.cpp tuning/examples.cpp tuning/matching.cpp tuning/plateau.cpp tuning/sweep.cpp)
add_batch(engine dicom
    io/dicom/decode.cpp io/dicom/parse.cpp io/dicom/plan.cpp io/dicom/read.cpp io/dicom/resample.cpp
    io/dicom/scan.cpp io/dicom/segments.cpp io/dicom/stack.cpp io/dicom/structures.cpp
    io/find_images.cpp)
add_batch(engine files
    io/formats.cpp io/itk_io.cpp io/nifti.cpp io/payload.cpp io/read_image.cpp
    io/read_nrrd_or_meta.cpp io/read_picture.cpp io/replace_file.cpp io/slice_folder.cpp
    io/text_header.cpp io/tiff/file.cpp io/tiff/read.cpp io/tiff/write.cpp io/voxels.cpp
    io/write_image.cpp io/write_nrrd.cpp io/write_surfaces.cpp)
# What threads share. The tests build these once more, under ThreadSanitizer.
set(threaded_sources cache.cpp evaluator.cpp image.cpp off_thread.cpp preview.cpp scheduler.cpp)
add_batch(engine threads ${threaded_sources})
list(TRANSFORM threaded_sources PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/")
set(threaded_sources ${threaded_sources} PARENT_SCOPE)
add_batch(engine pipeline
    catalog.cpp device_choice.cpp document.cpp history.cpp over_time.cpp param.cpp pipeline.cpp
    source.cpp source_files.cpp)
add_batch(engine values
    geometry.cpp labels.cpp layer_style.cpp objects/edits.cpp objects/like_edges.cpp
    objects/objects.cpp objects/raster.cpp objects/roi.cpp patch.cpp planes.cpp samples.cpp
    segmentation.cpp surface.cpp table.cpp)
target_precompile_headers(engine PRIVATE ${standard_headers})
if(VOXCALIPER_SANITIZE)
    target_compile_options(engine PRIVATE -Og) # Quicker to build, and it has no hot loops.
endif()
target_compile_definitions(engine PRIVATE VOXCALIPER_VERSION="${PROJECT_VERSION}")
target_include_directories(engine PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/generated")
target_link_libraries(engine
    PUBLIC kernels Threads::Threads
    PRIVATE nlohmann_json::nlohmann_json ZLIB::ZLIB ${ITK_LIBRARIES} DCMTK::dcmdata DCMTK::dcmiod
        PNG::PNG TIFF::TIFF pugixml::pugixml OpenSSL::Crypto "${exif_library}")
