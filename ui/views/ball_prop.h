#pragma once

#include "ui/views/layer_prop.h"

namespace voxcaliper::ui {

/// Draws a subject's objects, with one call for each colour: as rings where the camera's focal
/// plane cuts them, or as solid spheres where the layers are ray cast.
class BallProp : public vtkProp {
public:
    static BallProp* New();
    vtkTypeMacro(BallProp, vtkProp); // NOLINT(bugprone-derived-method-shadowing-base-method)

    /// They must outlive it.
    void follow(const LayerProp::Settings& settings) { settings_ = &settings; }

    int RenderOpaqueGeometry(vtkViewport* viewport) override;
    void ReleaseGraphicsResources(vtkWindow* window) override;

protected:
    BallProp() = default;
    ~BallProp() override = default;

private:
    void upload();
    void aim(vtkRenderer& renderer) const;
    void drawGroups() const;

    const LayerProp::Settings* settings_ = nullptr;
    vtkShaderProgram* program_ = nullptr;
    unsigned vertexArray_ = 0;
    unsigned buffer_ = 0;
    unsigned texture_ = 0;
    ObjectsPtr uploaded_;
    /// In the buffer, the counted objects in their order and then those that are left out.
    int detectedEnd_ = 0;
};

} // namespace voxcaliper::ui
