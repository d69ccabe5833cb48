#pragma once

#include "ui/views/drawing.h"

#include <QImage>

class vtkActor;
class vtkGenericOpenGLRenderWindow;
class vtkOutlineSource;

namespace voxcaliper::ui {

/// One view's latest picture, and the VTK objects that draw it. For the render thread only.
class Picture {
public:
    Picture();
    ~Picture();
    Picture(const Picture&) = delete;
    Picture& operator=(const Picture&) = delete;

    void draw(const Subject& subject, const TextureStore& textures, const Shot& shot);
    /// Stretches it over these pixels, which count from the bottom left.
    void copyTo(unsigned framebuffer, const QRect& pixels);
    QImage toImage();

private:
    void resetVtkState();

    PaletteTexture palettes_;
    Sitting sitting_;
    vtkNew<vtkGenericOpenGLRenderWindow> window_;
    vtkNew<vtkRenderer> renderer_;

    vtkNew<vtkOutlineSource> outline_;
    vtkNew<vtkActor> box_;
    QSize pixels_;
};

} // namespace voxcaliper::ui
