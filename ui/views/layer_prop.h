#pragma once

#include "ui/views/patch_textures.h"
#include "ui/views/scene.h"
#include "ui/views/shot.h"

#include <vtkNew.h>
#include <vtkProp.h>

class vtkOpenGLQuadHelper;
class vtkOpenGLRenderWindow;
class vtkRenderer;
class vtkShaderProgram;
class vtkTextureObject;

namespace voxcaliper::ui {

class TextureStore;

/// Draws a subject's layers into a VTK renderer, straight from the shared textures: as a slice on
/// the camera's focal plane, or ray cast together in front of the renderer's opaque actors.
class LayerProp : public vtkProp {
public:
    static LayerProp* New();
    vtkTypeMacro(LayerProp, vtkProp); // NOLINT(bugprone-derived-method-shadowing-base-method)

    /// Set while a picture is drawn.
    struct Settings {
        const Subject* subject = nullptr;
        const TextureStore* textures = nullptr;
        const Shot* shot = nullptr;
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
    /// Cuts a reduced layer down to what lies within the corners, and gives that part's textures.
    std::vector<unsigned> cutToSight(SceneLayer& layer, std::span<const Vec3> corners);
    void copyDepth(vtkRenderer& renderer);

    Settings settings_;
    std::map<std::string, std::unique_ptr<vtkOpenGLQuadHelper>> quads_;
    PatchTextures patches_;
    vtkNew<vtkTextureObject> opaqueDepth_;
};

} // namespace voxcaliper::ui
