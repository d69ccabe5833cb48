#include "ui/views/picture.h"

#include "ui/views/ball_prop.h"
#include "ui/views/gl_thread.h"
#include "ui/views/layer_prop.h"
#include "ui/views/surface_prop.h"

#include <vtkActor.h>
#include <vtkCamera.h>
#include <vtkGenericOpenGLRenderWindow.h>
#include <vtkOpenGLShaderCache.h>
#include <vtkOpenGLState.h>
#include <vtkOutlineSource.h>
#include <vtkPolyDataMapper.h>
#include <vtkProperty.h>
#include <vtkRenderer.h>
#include <vtkUnsignedCharArray.h>
#include <vtk_glad.h>

namespace voxcaliper::ui {

Picture::Picture() {
    const auto add = [this](const auto& prop) {
        prop->follow(sitting_);
        renderer_->AddViewProp(prop);
    };
    add(vtkNew<LayerProp>());
    add(vtkNew<BallProp>());
    add(vtkNew<SurfaceProp>());

    outline_->SetBoxTypeToOriented();
    const vtkNew<vtkPolyDataMapper> mapper;
    mapper->SetInputConnection(outline_->GetOutputPort());
    box_->SetMapper(mapper);
    box_->GetProperty()->SetColor(0.27, 0.31, 0.37);
    box_->GetProperty()->LightingOff();
    renderer_->AddActor(box_);

    window_->SetFrameBlitModeToNoBlit();
    window_->SetMultiSamples(0);
    window_->AddRenderer(renderer_);
    window_->SetOwnContext(0);
    window_->SetIsCurrent(true);
    window_->SetForceMaximumHardwareLineWidth(1);
    window_->SetOpenGLSymbolLoader(
        [](void* /*unused*/, const char* name) { return glFunctionNamed(name); }, nullptr);
    window_->OpenGLInitContext();
}

Picture::~Picture() {
    window_->Finalize();
}

// The other pictures and the textures change the context behind this render window's back.
void Picture::resetVtkState() {
    window_->GetState()->Reset();
    window_->GetState()->vtkglDepthFunc(GL_LEQUAL);
    window_->GetShaderCache()->ReleaseCurrentShader();
}

void Picture::draw(const Subject& subject, const TextureStore& textures, const Shot& shot) {
    resetVtkState();
    pixels_ = shot.pixels;
    palettes_.fill(subject);
    sitting_ = {&subject, &textures, &shot, &palettes_};
    renderer_->SetBackground(shot.background.data());
    renderer_->GetActiveCamera()->DeepCopy(shot.camera);
    renderer_->GetActiveCamera()->Modified();
    const bool hasSurfaces = std::ranges::any_of(
        subject.layers, [](const SceneLayer& layer) { return layer.mesh.has_value(); });
    box_->SetVisibility(
        shot.isRayCast && subject.showsAids && !hasSurfaces && !subject.viewing.crop ? 1 : 0);
    renderer_->SetUseFXAA(shot.isRayCast && hasSurfaces);
    outline_->SetCorners(std::bit_cast<std::array<double, 24>>(subject.grid.corners()).data());
    window_->SetSize(pixels_.width(), pixels_.height());
    window_->Render();
    sitting_ = {};
}

void Picture::copyTo(unsigned framebuffer, const QRect& pixels) {
    resetVtkState();
    window_->GetState()->vtkglDisable(GL_SCISSOR_TEST);
    glBindFramebuffer(GL_DRAW_FRAMEBUFFER, framebuffer);
    window_->BlitDisplayFramebuffer(0, 0, 0, pixels_.width(), pixels_.height(), pixels.x(),
                                    pixels.y(), pixels.width(), pixels.height(),
                                    GL_COLOR_BUFFER_BIT, GL_LINEAR);
}

QImage Picture::toImage() {
    const vtkNew<vtkUnsignedCharArray> values;
    window_->GetRGBACharPixelData(0, 0, pixels_.width() - 1, pixels_.height() - 1, 1, values);
    return QImage(values->GetPointer(0), pixels_.width(), pixels_.height(), QImage::Format_RGBA8888)
        .convertToFormat(QImage::Format_RGB32)
        .flipped();
}

} // namespace voxcaliper::ui
