include(GNUInstallDirs)

# The installed programs still take their libraries from the build environment.
set_target_properties(voxcaliper voxcaliper-cli PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS voxcaliper voxcaliper-cli)
install(FILES voxcaliper.desktop DESTINATION "${CMAKE_INSTALL_DATADIR}/applications")
install(FILES "${PROJECT_SOURCE_DIR}/resources/icons/voxcaliper.svg"
    DESTINATION "${CMAKE_INSTALL_DATADIR}/icons/hicolor/scalable/apps")
install(FILES "${PROJECT_SOURCE_DIR}/LICENSE" DESTINATION "${CMAKE_INSTALL_DATADIR}/doc/voxcaliper")
