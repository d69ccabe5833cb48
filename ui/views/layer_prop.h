#pragma once

#include "ui/views/backdrop.h"
#include "ui/views/patch_textures.h"

#include <vtkProp.h>

namespace voxcaliper::ui {

/// Draws a subject's layers into a VTK renderer, straight from the shared textures: as a slice on
/// the camera's focal plane, or ray cast together in front of the renderer's opaque actors.
class LayerProp : public vtkProp {
public:
    static LayerProp* New();
    vtkTypeMacro(LayerProp, vtkProp); // NOLINT(bugprone-derived-method-shadowing-base-method)

    /// It must outlive the prop.
    void follow(const Sitting& sitting) { sitting_ = &sitting; }

    int RenderOpaqueGeometry(vtkViewport* viewport) override;
    int RenderVolumetricGeometry(vtkViewport* viewport) override;
    void ReleaseGraphicsResources(vtkWindow* window) override;

protected:
    LayerProp() = default;
    ~LayerProp() override = default;

private:
    /// `right` and `up` reach from the middle of the picture to its edges.
    void drawSlice(vtkRenderer& renderer, SceneLayer layer, const Vec3& right, const Vec3& up);
    /// Cuts a reduced layer down to what lies within the corners, and gives that part's textures.
    std::vector<unsigned> cutToSight(SceneLayer& layer, std::span<const Vec3> corners);
    /// Likewise for the rays through one that is in chunks, where its overview is coarser.
    unsigned volumeTextureOf(vtkRenderer& renderer, SceneLayer& layer);

    const Sitting* sitting_ = nullptr;
    ScreenPasses passes_;
    PatchTextures patches_;
    Backdrop backdrop_;
};

} // namespace voxcaliper::ui
