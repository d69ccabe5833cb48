find_package(VTK 9.7 REQUIRED COMPONENTS FiltersSources GUISupportQt RenderingOpenGL2)

# VTK's OpenGL loader and Qt's cannot share a batch.
add_library(ui STATIC "${PROJECT_SOURCE_DIR}/resources/resources.qrc")
add_batch(ui props
    views/ball_prop.cpp views/layer_prop.cpp views/patch_textures.cpp views/picture.cpp)
add_batch(ui views
    views/annotations.cpp views/box_marks.cpp views/canvas.cpp views/compositor.cpp
    views/example_tool.cpp views/gl_thread.cpp
    views/object_marks.cpp views/object_tool.cpp views/paint_marks.cpp views/paint_tool.cpp
    views/place_tool.cpp views/ruler_tool.cpp views/scene.cpp views/slice_tool.cpp
    views/slice_view.cpp views/texture.cpp views/texture_loader.cpp views/texture_store.cpp
    views/view.cpp views/view_grid.cpp views/volume_view.cpp)
add_batch(ui labelling labelling/*.cpp thumbnails.cpp)
add_batch(ui review detections/*.cpp plot_frame.cpp study/*.cpp tuning/*.cpp)
add_batch(ui frame
    autosave.cpp banner.cpp calibration_dialog.cpp dialogs.cpp exports.cpp loading.cpp
    main_window.cpp measure_menu.cpp menu_builder.cpp menus.cpp opener.cpp project_keeper.cpp
    screenshots.cpp series_browser.cpp session.cpp start_page.cpp status_bar.cpp theme.cpp)
add_batch(ui comfort
    file_dialogs.cpp help/commands.cpp help/help_menu.cpp help/manual.cpp preferences.cpp
    presets.cpp remembered_layout.cpp task_menu.cpp window_presets.cpp)
add_batch(ui panels
    chart_view.cpp histogram_widget.cpp layer_editor.cpp layers_panel.cpp
    number_control.cpp object_card.cpp object_selection.cpp object_table.cpp objects_panel.cpp
    results_strip.cpp source_card.cpp step_card.cpp steps_panel.cpp volume_presets.cpp widgets.cpp)
file(GLOB manual CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/docs/*")
qt_add_resources(ui manual PREFIX / BASE "${PROJECT_SOURCE_DIR}" FILES ${manual})
set_target_properties(ui PROPERTIES AUTOMOC ON AUTORCC ON)
target_compile_options(ui PRIVATE -O1) # Quicker to build, and its time goes in Qt and OpenGL.
target_precompile_headers(ui PRIVATE ${standard_headers} <QApplication> <QMainWindow> <QPainter>)
target_link_libraries(ui PUBLIC engine Qt6::Widgets Qt6::OpenGL ${VTK_LIBRARIES})
vtk_module_autoinit(TARGETS ui MODULES ${VTK_LIBRARIES})
