find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

add_executable(voxcaliper-cli)
add_batch(voxcaliper-cli cli cli/*.cpp cli/commands/*.cpp)
target_compile_options(voxcaliper-cli PRIVATE -O1) # Mostly CLI11, which is slow to optimise.
target_link_libraries(voxcaliper-cli PRIVATE engine CLI11::CLI11 nlohmann_json::nlohmann_json)

add_executable(voxcaliper window/main.cpp)
target_link_libraries(voxcaliper PRIVATE ui)

foreach(program voxcaliper voxcaliper-cli)
    target_compile_definitions(${program} PRIVATE VOXCALIPER_VERSION="${PROJECT_VERSION}")
    set_target_properties(${program} PROPERTIES
        RUNTIME_OUTPUT_DIRECTORY "${VOXCALIPER_PROGRAM_DIR}")
endforeach()
