#pragma once

#include "ui/views/patch_textures.h"
#include "ui/views/scene.h"

#include <vtkNew.h>
#include <vtkProp.h>

class vtkOpenGLQuadHelper;
class vtkOpenGLRenderWindow;
class vtkRenderer;
class vtkShaderProgram;
class vtkTextureObject;

namespace voxcaliper::ui {

/// Draws a scene's layers into a VTK renderer, straight from the shared textures: as a slice on
/// the camera's focal plane, or ray cast together in front of the renderer's opaque actors.
class LayerProp : public vtkProp {
public:
    static LayerProp* New();
    vtkTypeMacro(LayerProp, vtkProp); // NOLINT(bugprone-derived-method-shadowing-base-method)

    struct Settings {
        const Scene* scene = nullptr;
        bool isRayCast = false;
        /// Rendered pixels to a logical one, which keeps lines equally wide.
        double pixelRatio = 1;
        /// What lies beyond the point along the normal is cut away; nothing is for a zero normal.
        Vec3 cutPoint{};
        Vec3 cutNormal{};
        /// The most samples along the image's diagonal.
        int raySamples = 0;
    };
    Settings& settings() { return settings_; }

    int RenderOpaqueGeometry(vtkViewport* viewport) override;
    int RenderVolumetricGeometry(vtkViewport* viewport) override;
    void ReleaseGraphicsResources(vtkWindow* window) override;

protected:
    LayerProp();
    ~LayerProp() override;

private:
    class Draw;

    vtkOpenGLQuadHelper& quadFor(vtkRenderer& renderer, const std::string& shader,
                                 const std::string& definitions);
    /// The layer as it is, or else cut down to what lies within the corners.
    SceneLayer partInSight(SceneLayer layer, std::span<const Vec3> corners, Index pixels);
    void copyDepth(vtkRenderer& renderer);

    Settings settings_;
    std::map<std::string, std::unique_ptr<vtkOpenGLQuadHelper>> quads_;
    PatchTextures patches_;
    vtkNew<vtkTextureObject> opaqueDepth_;
};

} // namespace voxcaliper::ui
