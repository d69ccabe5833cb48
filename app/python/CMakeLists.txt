# The package is put together in the build folder, where the tests import it.
find_package(Python 3.12 REQUIRED COMPONENTS Interpreter Development.Module Development.SABIModule)
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir COMMAND_ERROR_IS_FATAL ANY
    OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)
set(package "${PROJECT_BINARY_DIR}/python/voxcaliper")

nanobind_add_module(_core STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS)
target_compile_options(nanobind-static-abi3 PRIVATE -w) # Our warnings are for our code.
add_batch(_core module module/*.cpp)
target_link_libraries(_core PRIVATE core)
target_compile_definitions(_core PRIVATE VOXCALIPER_VERSION="${PROJECT_VERSION}")
# Other modules bring their own CUDA runtime and C++ library, which must not mix with ours.
target_link_options(_core PRIVATE "LINKER:--exclude-libs,ALL")
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${package}")

file(GLOB_RECURSE scripts CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/voxcaliper"
    voxcaliper/*.py voxcaliper/*.pyi voxcaliper/py.typed)
list(REMOVE_ITEM scripts host.py) # It is built into the programs.
foreach(script IN LISTS scripts)
    cmake_path(GET script PARENT_PATH folder)
    file(MAKE_DIRECTORY "${package}/${folder}")
    file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/voxcaliper/${script}" "${package}/${script}" SYMBOLIC)
    install(FILES voxcaliper/${script} DESTINATION voxcaliper/${folder} COMPONENT python EXCLUDE_FROM_ALL)
endforeach()

set(generated "${package}/steps.py" "${package}/steps.pyi")
add_custom_command(OUTPUT ${generated}
    COMMAND Python::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/generate.py" "${package}"
    DEPENDS _core generate.py)
add_custom_target(python_package ALL DEPENDS ${generated})

if(SKBUILD)
    target_link_options(_core PRIVATE -static-libstdc++)
    install(FILES ${generated} DESTINATION voxcaliper COMPONENT python)
    install(TARGETS _core DESTINATION voxcaliper COMPONENT python)
    install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND \"${Python_EXECUTABLE}\" -B
        \"${PROJECT_SOURCE_DIR}/installer/bundle_wheel.py\" \"${VOXCALIPER_TOOLCHAIN}\"
        \"\${CMAKE_INSTALL_PREFIX}/voxcaliper/$<TARGET_FILE_NAME:_core>\")" COMPONENT python)
endif()
