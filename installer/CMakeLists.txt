# An installation needs nothing from the build environment, and may be moved. The programs and all
# that they load lie in one folder of their own, and bin/ has a launcher for each.
set(own lib/voxcaliper)
set(environment "$ENV{CONDA_PREFIX}")

install(TARGETS voxcaliper voxcaliper-cli DESTINATION ${own})
foreach(program voxcaliper voxcaliper-cli)
    install(PROGRAMS launcher.sh DESTINATION bin RENAME ${program})
    install(FILES completion.bash DESTINATION share/bash-completion/completions RENAME ${program})
endforeach()
install(FILES fonts.conf qt.conf DESTINATION ${own})

find_package(Python REQUIRED COMPONENTS Interpreter)
install(CODE "
    set(own \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${own}\")
    execute_process(COMMAND_ERROR_IS_FATAL ANY
        COMMAND \"${Python_EXECUTABLE}\" \"${CMAKE_CURRENT_SOURCE_DIR}/bundle.py\" \"${environment}\"
            \"\${own}\" \"$<TARGET_FILE:voxcaliper>\" \"$<TARGET_FILE:voxcaliper-cli>\")
    foreach(program voxcaliper voxcaliper-cli)
        file(RPATH_SET FILE \"\${own}/\${program}\" NEW_RPATH [[$ORIGIN]])
    endforeach()")

install(FILES voxcaliper.desktop DESTINATION share/applications)
install(FILES voxcaliper.xml DESTINATION share/mime/packages)
install(FILES ../resources/icons/voxcaliper.svg DESTINATION share/icons/hicolor/scalable/apps)
install(FILES ../LICENSE ../README.md DESTINATION share/doc/voxcaliper)
install(DIRECTORY ../docs DESTINATION share/doc/voxcaliper)

set(CPACK_GENERATOR TXZ DEB)
set(CPACK_PACKAGE_NAME voxcaliper)
set(CPACK_PACKAGE_FILE_NAME voxcaliper-${PROJECT_VERSION}-linux-x86_64)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Measure images and volumes while you drag the slider")
set(CPACK_PACKAGE_CONTACT "The Voxcaliper project")
set(CPACK_STRIP_FILES ON)
set(CPACK_THREADS 0)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE amd64)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Exact distances, margins, thickness, counts and labels, on an NVIDIA GPU or the CPU.
It is for research, not for diagnosis.")
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= 2.34)")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libglx-mesa0 | libglx-vendor")
include(CPack)
