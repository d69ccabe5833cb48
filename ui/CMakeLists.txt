find_package(VTK 9.7 REQUIRED COMPONENTS FiltersSources GUISupportQt RenderingOpenGL2)

add_library(ui STATIC
    autosave.cpp
    banner.cpp
    calibration_dialog.cpp
    colour_maps.cpp
    dialogs.cpp
    exports.cpp
    histogram_widget.cpp
    layer_editor.cpp
    layers_panel.cpp
    main_window.cpp
    menus.cpp
    number_control.cpp
    object_card.cpp
    object_selection.cpp
    object_table.cpp
    objects_panel.cpp
    opener.cpp
    project_keeper.cpp
    results_strip.cpp
    screenshots.cpp
    series_browser.cpp
    session.cpp
    size_histogram.cpp
    source_card.cpp
    start_page.cpp
    status_bar.cpp
    step_card.cpp
    steps_panel.cpp
    theme.cpp
    views/annotations.cpp
    views/ball_prop.cpp
    views/canvas.cpp
    views/layer_prop.cpp
    views/object_marks.cpp
    views/object_tool.cpp
    views/ruler_tool.cpp
    views/scene.cpp
    views/slice_view.cpp
    views/texture_store.cpp
    views/view.cpp
    views/view_grid.cpp
    views/volume_view.cpp
    widgets.cpp)
set_target_properties(ui PROPERTIES AUTOMOC ON AUTORCC ON UNITY_BUILD ON)
target_precompile_headers(ui PRIVATE ${standard_headers} <QApplication> <QMainWindow> <QPainter>)
# VTK's OpenGL loader and Qt's cannot share a batch, and generated code is not linted.
set_source_files_properties(
    views/ball_prop.cpp views/layer_prop.cpp
    "${CMAKE_CURRENT_BINARY_DIR}/ui_autogen/mocs_compilation.cpp"
    PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_sources(ui PRIVATE "${PROJECT_SOURCE_DIR}/resources/resources.qrc")
target_link_libraries(ui PUBLIC engine Qt6::Widgets Qt6::OpenGL ${VTK_LIBRARIES})
vtk_module_autoinit(TARGETS ui MODULES ${VTK_LIBRARIES})
