find_package(VTK 9.7 REQUIRED COMPONENTS FiltersSources GUISupportQt RenderingOpenGL2)

add_library(ui STATIC "${PROJECT_SOURCE_DIR}/resources/resources.qrc")
add_batch(ui views views/*.cpp)
# VTK's OpenGL loader and Qt's cannot share a batch.
set_source_files_properties(
    views/backdrop.cpp views/ball_prop.cpp views/drawing.cpp views/layer_prop.cpp
    views/patch_textures.cpp views/picture.cpp views/surface_prop.cpp
    PROPERTIES UNITY_GROUP props)
add_batch(ui shell shell/*.cpp)
add_batch(ui panels panels/*.cpp)
add_batch(ui figures figures/*.cpp)
add_batch(ui tools help/*.cpp session/*.cpp tools/*.cpp widgets/*.cpp)
add_batch(ui tasks tasks/*.cpp tasks/circles/*.cpp tasks/classify/*.cpp tasks/labelling/*.cpp
    tasks/registration/*.cpp)
add_batch(ui segmenting tasks/segmenting/*.cpp)
add_batch(ui review plugins/*.cpp study/*.cpp tasks/detections/*.cpp tuning/*.cpp)
file(GLOB manual CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/docs/*.*")
qt_add_resources(ui manual PREFIX / BASE "${PROJECT_SOURCE_DIR}" FILES ${manual})
set_target_properties(ui PROPERTIES AUTOMOC ON AUTORCC ON)
target_compile_options(ui PRIVATE -O1) # Quicker to build, and its time goes in Qt and OpenGL.
target_precompile_headers(ui PRIVATE ${standard_headers} <QApplication> <QMainWindow> <QPainter>)
target_link_libraries(ui PUBLIC engine Qt6::Widgets Qt6::OpenGL Qt6::Svg ${VTK_LIBRARIES})
vtk_module_autoinit(TARGETS ui MODULES ${VTK_LIBRARIES})
