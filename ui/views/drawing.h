#pragma once

#include "ui/views/scene.h"
#include "ui/views/shot.h"

#include <vtkNew.h>

class vtkMatrix4x4;
class vtkOpenGLQuadHelper;
class vtkOpenGLRenderWindow;
class vtkRenderer;
class vtkShaderProgram;
class vtkTextureObject;
class vtkWindow;

/// What the props of a picture share. For the render thread only.
namespace voxcaliper::ui {

class TextureStore;

/// The palettes of a subject's layers, in one texture.
class PaletteTexture {
public:
    PaletteTexture() = default;
    ~PaletteTexture();
    PaletteTexture(const PaletteTexture&) = delete;
    PaletteTexture& operator=(const PaletteTexture&) = delete;

    void fill(const Subject& subject);
    unsigned name() const { return name_; }
    int firstRowOf(const Palette& palette) const;

private:
    std::vector<std::shared_ptr<const Palette>> palettes_;
    unsigned name_ = 0;
};

/// Set while a picture is drawn.
struct Sitting {
    const Subject* subject = nullptr;
    const TextureStore* textures = nullptr;
    const Shot* shot = nullptr;
    const PaletteTexture* palettes = nullptr;

    bool drawsMeshOf(const SceneLayer& layer) const;
    bool isClipped() const { return shot->cutNormal != Vec3{} || subject->viewing.crop; }
};

vtkOpenGLRenderWindow& windowOf(vtkRenderer& renderer);

/// Column by column, for points that are given relative to `origin`.
std::array<float, 16> columnsOf(const vtkMatrix4x4& matrix, const Vec3& origin = {});

/// The uniforms and textures of one call of a program that is in use. Positions are relative to the
/// camera's focal point, so that float32 keeps its precision far from the origin.
class Uniforms {
public:
    Uniforms(vtkRenderer& renderer, vtkShaderProgram& program, const Sitting& sitting);
    ~Uniforms();
    Uniforms(const Uniforms&) = delete;
    Uniforms& operator=(const Uniforms&) = delete;

    const Vec3& focalPoint() const { return focalPoint_; }
    void bind(const std::string& name, unsigned texture, unsigned target);
    void set(const std::string& name, double value) const;
    void setWhole(const std::string& name, int value) const;
    void set(const std::string& name, const Vec3& vector) const;
    void set(const std::string& name, std::array<float, 16> columns) const;
    /// A Layer of common.glsl.
    void set(const std::string& name, const SceneLayer& layer, bool isRayCast) const;
    /// The cut and the crop box.
    void setClipping() const;

private:
    vtkOpenGLRenderWindow& window_;
    vtkShaderProgram& program_;
    const Sitting& sitting_;
    Vec3 focalPoint_{};
    std::vector<int> units_;
};

/// As numbered in common.glsl.
int kindOf(const SceneLayer& layer, bool isRayCast);
/// What common.glsl needs defined.
std::string samplerDefinitions(bool isVolume);

/// Shaders that cover the picture, and are blended over it with premultiplied alpha.
class ScreenPasses {
public:
    ScreenPasses();
    ~ScreenPasses();
    ScreenPasses(const ScreenPasses&) = delete;
    ScreenPasses& operator=(const ScreenPasses&) = delete;

    /// The shader follows the definitions and common.glsl.
    void draw(vtkRenderer& renderer, const Sitting& sitting, const std::string& shader,
              const std::string& definitions, const std::function<void(Uniforms&)>& prepare);
    /// A texture of the depths drawn so far.
    unsigned copyDepth(vtkRenderer& renderer);
    void release(vtkWindow* window);

private:
    std::map<std::string, std::unique_ptr<vtkOpenGLQuadHelper>> quads_;
    vtkNew<vtkTextureObject> depth_;
};

} // namespace voxcaliper::ui
