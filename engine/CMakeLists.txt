find_package(Threads REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(nlohmann_json REQUIRED)

# The core: values, the graph and the image operations, with no library for files or windows.
# The operations on circles share the names of their helpers, so they are not batched.
add_library(core STATIC ops/circles/circles.cpp ops/circles/count.cpp ops/circles/suppress.cpp)
add_batch(core data data/*.cpp)
add_batch(core graph graph/*.cpp)
add_batch(core objects masks/*.cpp objects/*.cpp)
add_batch(core masks ops/*.cpp ops/filters/*.cpp ops/masks/*.cpp)
add_batch(core measures ops/labels/*.cpp ops/measures/*.cpp)
add_batch(core tiles ops/circles/in_tiles.cpp ops/in_tiles/*.cpp)
add_batch(core analysis ops/bone/*.cpp ops/objects/*.cpp ops/tracks/*.cpp)
add_batch(core finding ops/classify/*.cpp ops/finding/*.cpp)
add_batch(core registration registration/*.cpp ops/registration/*.cpp)
add_batch(core scoring scoring/*.cpp)
set_target_properties(core PROPERTIES POSITION_INDEPENDENT_CODE ON) # For the Python module.
# The assembler takes the network's weights in.
set(nuclei_model "${PROJECT_SOURCE_DIR}/resources/models/nuclei.voxmodel")
set_source_files_properties(ops/finding/nuclei_model.cpp PROPERTIES OBJECT_DEPENDS "${nuclei_model}"
    COMPILE_DEFINITIONS "VOXCALIPER_NUCLEI_MODEL=\"${nuclei_model}\"")
target_precompile_headers(core PRIVATE ${standard_headers})
target_link_libraries(core PUBLIC kernels Threads::Threads
    PRIVATE nlohmann_json::nlohmann_json OpenSSL::Crypto)
if(VOXCALIPER_CORE_ONLY)
    return()
endif()

# What threads share. The tests build these once more, under ThreadSanitizer, and those copies can
# take only the place of whole batches.
file(GLOB threaded_sources data/image.cpp display/preview.cpp graph/cache.cpp graph/evaluator*.cpp
    graph/off_thread.cpp graph/scheduler.cpp)
set(threaded_sources ${threaded_sources} PARENT_SCOPE)
set_source_files_properties(${threaded_sources} PROPERTIES UNITY_GROUP threads)


find_package(ZLIB REQUIRED)
find_package(ITK 5.4 REQUIRED COMPONENTS
    ITKGDCM ITKIOMeta ITKIONRRD ITKIOPNG ITKNIFTI ITKNrrdIO ITKIOTransformInsightLegacy
    ITKIOTransformMatlab)
find_package(BZip2 REQUIRED)
find_package(JPEG REQUIRED)
find_package(PNG REQUIRED)
find_package(TIFF REQUIRED)
find_package(pugixml REQUIRED)
find_package(CURL REQUIRED)
find_package(onnxruntime REQUIRED)
find_package(simdjson REQUIRED)
find_library(isal_library isal REQUIRED)
find_library(zip_library zip REQUIRED)
find_library(exif_library exif REQUIRED)
find_library(yaml_library yaml REQUIRED)
find_library(blosc_library blosc REQUIRED)
find_library(zstd_library zstd REQUIRED)
find_library(hdf5_library hdf5 REQUIRED)
find_library(openslide_library openslide REQUIRED)
find_library(webp_library webp REQUIRED)
find_library(webp_mux_library webpmux REQUIRED)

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

# So is what a user's Python needs to run plug-ins.
foreach(script declare host)
    set(script_file "${PROJECT_SOURCE_DIR}/app/python/voxcaliper/${script}.py")
    file(READ "${script_file}" script_text)
    file(CONFIGURE OUTPUT generated/${script}.inc CONTENT "R\"python(@script_text@)python\"" @ONLY)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${script_file}")
endforeach()

add_library(engine STATIC)
add_batch(engine annotations annotations/*.cpp)
add_batch(engine project catalog.cpp project/*.cpp tasks/*.cpp)
add_batch(engine display display/*.cpp sources/*.cpp)
add_batch(engine study study/*.cpp)
add_batch(engine detections detections/*.cpp ops/annotations/*.cpp)
add_batch(engine segments segments/*.cpp)
add_batch(engine models models/*.cpp ops/models/*.cpp)
file(GLOB sam_graphs "${PROJECT_SOURCE_DIR}/resources/models/sam_*.onnx")
set_source_files_properties(models/sam_graphs.cpp PROPERTIES OBJECT_DEPENDS "${sam_graphs}"
    COMPILE_DEFINITIONS "VOXCALIPER_MODELS=\"${PROJECT_SOURCE_DIR}/resources/models\"")
add_batch(engine tuning tuning/*.cpp)
add_batch(engine plugins plugins/*.cpp)
add_batch(engine files io/*.cpp)
add_batch(engine tiff io/tiff/*.cpp)
add_batch(engine instruments io/instruments/*.cpp)
add_batch(engine transforms io/transforms/*.cpp ops/files/*.cpp)

set_source_files_properties(display/preview.cpp PROPERTIES UNITY_GROUP preview)
target_precompile_headers(engine PRIVATE ${standard_headers})
if(VOXCALIPER_SANITIZE)
    # Quicker to build, and they have no hot loops.
    target_compile_options(core PRIVATE -Og)
    target_compile_options(engine PRIVATE -Og)
endif()
target_compile_definitions(engine PRIVATE VOXCALIPER_VERSION="${PROJECT_VERSION}")
target_include_directories(engine PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/generated")
target_link_libraries(engine
    PUBLIC core
    PRIVATE nlohmann_json::nlohmann_json ZLIB::ZLIB ${ITK_LIBRARIES} BZip2::BZip2 JPEG::JPEG
        PNG::PNG TIFF::TIFF pugixml::pugixml OpenSSL::Crypto "${exif_library}" "${yaml_library}"
        CURL::libcurl onnxruntime::onnxruntime "${zip_library}" "${webp_mux_library}"
        "${webp_library}" simdjson::simdjson "${isal_library}" "${blosc_library}"
        "${zstd_library}" "${hdf5_library}" "${openslide_library}")
include(io/dicom/dicom.cmake)
