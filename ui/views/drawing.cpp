#include "ui/views/drawing.h"

#include "ui/views/texture.h"
#include "ui/views/texture_store.h"
#include "ui/widgets/widgets.h"

#include <vtkCamera.h>
#include <vtkMatrix4x4.h>
#include <vtkOpenGLQuadHelper.h>
#include <vtkOpenGLRenderWindow.h>
#include <vtkOpenGLShaderCache.h>
#include <vtkOpenGLState.h>
#include <vtkRenderer.h>
#include <vtkShaderProgram.h>
#include <vtkTextureObject.h>
#include <vtkTextureUnitManager.h>
#include <vtk_glad.h>

namespace voxcaliper::ui {

namespace {

/// From positions to 0..1 over a box of the grid, column by column, as OpenGL takes it.
std::array<float, 16> toUnitBox(const Geometry& grid, const Bounds& box, const Vec3& focalPoint) {
    std::array<float, 16> matrix{};
    const Vec3 index = grid.indexOf(focalPoint) - box.low;
    for (int row = 0; row < 3; ++row) {
        const double voxels = box.high[row] - box.low[row];
        for (int column = 0; column < 3; ++column) {
            matrix[4 * column + row] =
                static_cast<float>(grid.axes[row][column] / (grid.spacing[row] * voxels));
        }
        matrix[12 + row] = static_cast<float>(index[row] / voxels);
    }
    matrix[15] = 1;
    return matrix;
}

} // namespace

PaletteTexture::~PaletteTexture() {
    if (name_ != 0) {
        glDeleteTextures(1, &name_);
    }
}

void PaletteTexture::fill(const Subject& subject) {
    std::vector<std::shared_ptr<const Palette>> wanted;
    for (const SceneLayer& layer : subject.layers) {
        wanted.push_back(layer.palette);
        if (layer.map) {
            wanted.push_back(layer.map->palette);
        }
    }
    if (std::exchange(palettes_, wanted) == wanted) {
        return;
    }
    std::vector<Palette::Texel> texels;
    for (const auto& palette : palettes_) {
        texels.insert(texels.end(), palette->texels.begin(), palette->texels.end());
    }
    name_ = name_ == 0 ? makeTexture(GL_TEXTURE_2D) : name_;
    glBindTexture(GL_TEXTURE_2D, name_);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA32F, Palette::columns,
                 static_cast<int>(texels.size()) / Palette::columns, 0, GL_RGBA, GL_FLOAT,
                 texels.data());
}

int PaletteTexture::firstRowOf(const Palette& palette) const {
    int row = 0;
    for (auto own = palettes_.begin(); own != palettes_.end() && own->get() != &palette; ++own) {
        row += (*own)->rows();
    }
    return row;
}

bool Sitting::drawsMeshOf(const SceneLayer& layer) const {
    return shot->isRayCast && shot->drawsMeshes && layer.mesh &&
           textures->meshOf(layer.ref) != nullptr;
}

vtkOpenGLRenderWindow& windowOf(vtkRenderer& renderer) {
    return *vtkOpenGLRenderWindow::SafeDownCast(renderer.GetRenderWindow());
}

std::array<float, 16> columnsOf(const vtkMatrix4x4& matrix, const Vec3& origin) {
    std::array<float, 16> columns{};
    for (int row = 0; row < 4; ++row) {
        const Vec3 linear{matrix.GetElement(row, 0), matrix.GetElement(row, 1),
                          matrix.GetElement(row, 2)};
        for (int column = 0; column < 3; ++column) {
            columns[4 * column + row] = static_cast<float>(linear[column]);
        }
        columns[12 + row] = static_cast<float>(matrix.GetElement(row, 3) + dot(linear, origin));
    }
    return columns;
}

int kindOf(const SceneLayer& layer, bool isRayCast) {
    if (layer.style.isLabels) {
        return 2;
    }
    if (layer.isMeasurement()) {
        return layer.content == Content::Distance ? 3 : layer.content == Content::Measure ? 4 : 5;
    }
    return layer.content == Content::Colour && !isRayCast ? 1 : 0;
}

std::string samplerDefinitions(bool isVolume) {
    return isVolume ? "#define SAMPLER sampler3D\n"
                      "#define COORDINATE(at) (at)\n"
                      "#define SHAPE(voxels) vec3(textureSize(voxels, 0))\n"
                    : "#define SAMPLER sampler2D\n"
                      "#define COORDINATE(at) (at).xy\n"
                      "#define SHAPE(voxels) vec3(textureSize(voxels, 0), 1.0)\n";
}

Uniforms::Uniforms(vtkRenderer& renderer, vtkShaderProgram& program, const Sitting& sitting)
    : window_(windowOf(renderer)), program_(program), sitting_(sitting) {
    renderer.GetActiveCamera()->GetFocalPoint(focalPoint_.data());
    bind("palettes", sitting.palettes->name(), GL_TEXTURE_2D);
    set("pixelRatio", sitting.shot->pixelRatio);
}

Uniforms::~Uniforms() {
    for (const int unit : units_) {
        window_.GetTextureUnitManager()->Free(unit);
    }
}

void Uniforms::bind(const std::string& name, unsigned texture, unsigned target) {
    units_.push_back(window_.GetTextureUnitManager()->Allocate());
    window_.GetState()->vtkglActiveTexture(GL_TEXTURE0 + units_.back());
    glBindTexture(target, texture);
    setWhole(name, units_.back());
}

void Uniforms::set(const std::string& name, double value) const {
    program_.SetUniformf(name.c_str(), static_cast<float>(value));
}

void Uniforms::setWhole(const std::string& name, int value) const {
    program_.SetUniformi(name.c_str(), value);
}

void Uniforms::set(const std::string& name, const Vec3& vector) const {
    program_.SetUniform3f(name.c_str(), vector.data());
}

void Uniforms::set(const std::string& name, std::array<float, 16> columns) const {
    program_.SetUniformMatrix4x4(name.c_str(), columns.data());
}

void Uniforms::set(const std::string& name, const SceneLayer& layer, bool isRayCast) const {
    const LayerStyle& style = layer.style;
    const bool takesVolumeRow = isRayCast && !style.isLabels;
    const ValueRange window = takesVolumeRow ? layer.palette->volumeRange : layer.window;

    setWhole(name + ".kind", kindOf(layer, isRayCast));
    setWhole(name + ".isAdditive", style.isAdditive ? 1 : 0);
    setWhole(name + ".row",
             sitting_.palettes->firstRowOf(*layer.palette) + (takesVolumeRow ? 1 : 0));
    setWhole(name + ".listedLabels", (layer.palette->rows() - 1) * Palette::columns);
    set(name + ".low", window.low);
    set(name + ".perWindow", 1 / (window.high - window.low));
    set(name + ".toTexture", toUnitBox(layer.geometry, boundsOf(layer.geometry), focalPoint_));
    set(name + ".valueScale", layer.valueScale);
    set(name + ".selectedLabel", sitting_.subject->showsAids ? layer.selectedLabel : 0);
    set(name + ".opacity", style.opacity);
    set(name + ".isoInterval", style.hasIsoLines && !style.isLabels
                                   ? style.isoInterval.value_or(automaticIsoInterval(layer.window))
                                   : 0);
}

void Uniforms::setClipping() const {
    const Subject& subject = *sitting_.subject;
    set("cutNormal", sitting_.shot->cutNormal);
    set("cutPoint", sitting_.shot->cutPoint - focalPoint_);
    setWhole("isCropped", subject.viewing.crop ? 1 : 0);
    set("toCrop", toUnitBox(subject.grid, subject.viewing.crop.value_or(boundsOf(subject.grid)),
                            focalPoint_));
}

ScreenPasses::ScreenPasses() = default;
ScreenPasses::~ScreenPasses() = default;

void ScreenPasses::draw(vtkRenderer& renderer, const Sitting& sitting, const std::string& shader,
                        const std::string& definitions,
                        const std::function<void(Uniforms&)>& prepare) {
    vtkOpenGLRenderWindow& window = windowOf(renderer);
    std::unique_ptr<vtkOpenGLQuadHelper>& quad = quads_[shader + definitions];
    if (!quad) {
        const std::string source =
            "//VTK::System::Dec\n//VTK::Output::Dec\nin vec2 texCoord;\n" + definitions +
            readResource(":/shaders/common.glsl").toStdString() +
            readResource(QString::fromStdString(":/shaders/" + shader)).toStdString() +
            "void main() { gl_FragData[0] = shade(); }\n";
        quad = std::make_unique<vtkOpenGLQuadHelper>(&window, nullptr, source.c_str(), "");
    }
    if (quad->Program == nullptr) {
        qFatal("This OpenGL driver cannot compile %s.", shader.c_str());
    }
    window.GetShaderCache()->ReadyShaderProgram(quad->Program);
    Uniforms uniforms(renderer, *quad->Program, sitting);
    prepare(uniforms);
    vtkOpenGLState* state = window.GetState();
    const vtkOpenGLState::ScopedglEnableDisable depth(state, GL_DEPTH_TEST);
    const vtkOpenGLState::ScopedglEnableDisable blend(state, GL_BLEND);
    const vtkOpenGLState::ScopedglBlendFuncSeparate blending(state);
    state->vtkglDisable(GL_DEPTH_TEST);
    state->vtkglEnable(GL_BLEND);
    state->vtkglBlendFunc(GL_ONE, GL_ONE_MINUS_SRC_ALPHA);
    quad->Render();
}

unsigned ScreenPasses::copyDepth(vtkRenderer& renderer) {
    const auto width = static_cast<unsigned>(renderer.GetSize()[0]);
    const auto height = static_cast<unsigned>(renderer.GetSize()[1]);
    if (depth_->GetHandle() == 0 || depth_->GetWidth() != width || depth_->GetHeight() != height) {
        depth_->ReleaseGraphicsResources(&windowOf(renderer));
        depth_->SetContext(&windowOf(renderer));
        depth_->AllocateDepth(width, height, vtkTextureObject::Fixed24);
    }
    depth_->CopyFromFrameBuffer(0, 0, 0, 0, renderer.GetSize()[0], renderer.GetSize()[1]);
    depth_->Deactivate();
    return depth_->GetHandle();
}

void ScreenPasses::release(vtkWindow* window) {
    quads_.clear();
    depth_->ReleaseGraphicsResources(window);
}

} // namespace voxcaliper::ui
