#pragma once

#include "ui/views/drawing.h"

#include <vtkProp.h>

namespace voxcaliper::ui {

/// Draws the layers' surfaces straight from the shared buffers, and then darkens the hollows of all
/// that is opaque. So it must be the last opaque prop.
class SurfaceProp : public vtkProp {
public:
    static SurfaceProp* New();
    vtkTypeMacro(SurfaceProp, vtkProp); // NOLINT(bugprone-derived-method-shadowing-base-method)

    /// It must outlive the prop.
    void follow(const Sitting& sitting) { sitting_ = &sitting; }

    int RenderOpaqueGeometry(vtkViewport* viewport) override;
    vtkTypeBool HasTranslucentPolygonalGeometry() override;
    int RenderTranslucentPolygonalGeometry(vtkViewport* viewport) override;
    void ReleaseGraphicsResources(vtkWindow* window) override;

protected:
    SurfaceProp() = default;
    ~SurfaceProp() override = default;

private:
    vtkShaderProgram& programFor(vtkRenderer& renderer, const std::string& definitions);
    /// Either its opaque segments or its translucent ones.
    void draw(vtkRenderer& renderer, const SceneLayer& layer, bool isTranslucent);
    void darkenHollows(vtkRenderer& renderer);

    const Sitting* sitting_ = nullptr;
    std::map<std::string, vtkShaderProgram*> programs_;
    ScreenPasses passes_;
    unsigned vertexArray_ = 0;
};

} // namespace voxcaliper::ui
