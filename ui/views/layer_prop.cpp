#include "ui/views/layer_prop.h"

#include "ui/views/texture_store.h"
#include "ui/views/volume_presets.h"
#include "ui/widgets/widgets.h"

#include <vtkCamera.h>
#include <vtkMatrix4x4.h>
#include <vtkObjectFactory.h>
#include <vtkOpenGLQuadHelper.h>
#include <vtkOpenGLRenderWindow.h>
#include <vtkOpenGLShaderCache.h>
#include <vtkOpenGLState.h>
#include <vtkRenderer.h>
#include <vtkShaderProgram.h>
#include <vtkTextureObject.h>
#include <vtkTextureUnitManager.h>
#include <vtk_glad.h>

#include <fmt/format.h>

#include <ranges>

namespace voxcaliper::ui {

namespace {

constexpr const char* imageSampler = "#define SAMPLER sampler2D\n"
                                     "#define COORDINATE(at) (at).xy\n"
                                     "#define SHAPE(voxels) vec3(textureSize(voxels, 0), 1.0)\n";
constexpr const char* volumeSampler = "#define SAMPLER sampler3D\n"
                                      "#define COORDINATE(at) (at)\n"
                                      "#define SHAPE(voxels) vec3(textureSize(voxels, 0))\n";

/// OpenGL promises 16 texture units.
constexpr std::size_t mostVolumeLayers = 12;

vtkOpenGLRenderWindow& windowOf(vtkRenderer& renderer) {
    return *vtkOpenGLRenderWindow::SafeDownCast(renderer.GetRenderWindow());
}

/// Shader positions are relative to this, so that float32 keeps its precision far from the origin.
Vec3 focalPointOf(vtkRenderer& renderer) {
    Vec3 point{};
    renderer.GetActiveCamera()->GetFocalPoint(point.data());
    return point;
}

/// As numbered in common.glsl.
int kindOf(const SceneLayer& layer, bool isRayCast) {
    if (layer.style.isLabels) {
        return 2;
    }
    if (layer.content == Content::Distance) {
        return 3;
    }
    if (layer.content == Content::Measure || layer.content == Content::Clearance) {
        return layer.content == Content::Measure ? 4 : 5;
    }
    return layer.content == Content::Colour && !isRayCast ? 1 : 0;
}

/// Column by column, as OpenGL takes it.
std::array<float, 16> toTexture(const Geometry& grid, const Vec3& focalPoint) {
    std::array<float, 16> matrix{};
    const Vec3 index = grid.indexOf(focalPoint);
    for (int row = 0; row < 3; ++row) {
        const auto voxels = static_cast<double>(grid.size[row]);
        for (int column = 0; column < 3; ++column) {
            matrix[4 * column + row] =
                static_cast<float>(grid.axes[row][column] / (grid.spacing[row] * voxels));
        }
        matrix[12 + row] = static_cast<float>((index[row] + 0.5) / voxels);
    }
    matrix[15] = 1;
    return matrix;
}

} // namespace

/// One blended full-screen pass: its uniforms, its textures and the state it borrows.
class LayerProp::Draw {
public:
    Draw(vtkRenderer& renderer, vtkOpenGLQuadHelper& quad, const Settings& settings)
        : window_(windowOf(renderer)), quad_(quad), settings_(settings),
          focalPoint_(focalPointOf(renderer)) {
        bind("colourRows", settings.textures->colourRows(), GL_TEXTURE_2D);
        bind("labelColours", settings.textures->labelColours(), GL_TEXTURE_2D);
        set("pixelRatio", settings.shot->pixelRatio);
    }
    ~Draw() {
        for (const int unit : units_) {
            window_.GetTextureUnitManager()->Free(unit);
        }
    }
    Draw(const Draw&) = delete;
    Draw& operator=(const Draw&) = delete;

    vtkShaderProgram& program() const { return *quad_.Program; }

    void bind(const std::string& name, unsigned texture, GLenum target) {
        units_.push_back(window_.GetTextureUnitManager()->Allocate());
        window_.GetState()->vtkglActiveTexture(GL_TEXTURE0 + units_.back());
        glBindTexture(target, texture);
        program().SetUniformi(name.c_str(), units_.back());
    }

    void set(const std::string& name, double value) const {
        program().SetUniformf(name.c_str(), static_cast<float>(value));
    }

    void set(const std::string& name, const SceneLayer& layer) const {
        const LayerStyle& style = layer.style;
        const int kind = kindOf(layer, settings_.shot->isRayCast);
        // A preset's own colours and range are for intensities; a measurement keeps its colour bar.
        const VolumePreset& wanted = volumePresetNamed(style.volumePreset);
        const bool usesPreset = settings_.shot->isRayCast && (kind == 0 || !wanted.range);
        const ValueRange window = usesPreset ? wanted.range.value_or(layer.window) : layer.window;
        const std::array scale{static_cast<float>(window.low),
                               static_cast<float>(1 / (window.high - window.low))};
        program().SetUniformi((name + ".kind").c_str(), kind);
        program().SetUniformi((name + ".isInterpolated").c_str(), style.isInterpolated ? 1 : 0);
        program().SetUniformi((name + ".isOutlined").c_str(), style.isOutlined ? 1 : 0);
        program().SetUniformi((name + ".isBordered").c_str(),
                              layer.emphasis == Emphasis::Bordered ? 1 : 0);
        program().SetUniformi((name + ".isMesh").c_str(), layer.emphasis == Emphasis::Mesh ? 1 : 0);
        program().SetUniformi((name + ".isAdditive").c_str(), style.isAdditive ? 1 : 0);
        program().SetUniformi((name + ".labelRow").c_str(),
                              settings_.textures->labelRowOf(layer.ref));
        program().SetUniform2f((name + ".window").c_str(), scale.data());
        program().SetUniformMatrix4x4((name + ".toTexture").c_str(),
                                      toTexture(layer.geometry, focalPoint_).data());
        set(name + ".valueScale", layer.valueScale);
        set(name + ".colourRow",
            colourRowOf(style.colourMap, usesPreset ? style.volumePreset : ""));
        set(name + ".selectedLabel", settings_.subject->showsAids ? layer.selectedLabel : 0);
        set(name + ".opacity", style.opacity);
        set(name + ".isoInterval",
            style.hasIsoLines && !style.isLabels
                ? style.isoInterval.value_or(automaticIsoInterval(layer.window))
                : 0);
    }

    void render() const {
        vtkOpenGLState* state = window_.GetState();
        const vtkOpenGLState::ScopedglEnableDisable depth(state, GL_DEPTH_TEST);
        const vtkOpenGLState::ScopedglEnableDisable blend(state, GL_BLEND);
        const vtkOpenGLState::ScopedglBlendFuncSeparate blending(state);
        state->vtkglDisable(GL_DEPTH_TEST);
        state->vtkglEnable(GL_BLEND);
        state->vtkglBlendFunc(GL_ONE, GL_ONE_MINUS_SRC_ALPHA);
        quad_.Render();
    }

private:
    vtkOpenGLRenderWindow& window_;
    vtkOpenGLQuadHelper& quad_;
    const Settings& settings_;
    Vec3 focalPoint_;
    std::vector<int> units_;
};

vtkStandardNewMacro(LayerProp);

LayerProp::LayerProp() = default;
LayerProp::~LayerProp() = default;

vtkOpenGLQuadHelper& LayerProp::quadFor(vtkRenderer& renderer, const std::string& shader,
                                        const std::string& definitions) {
    std::unique_ptr<vtkOpenGLQuadHelper>& quad = quads_[shader + definitions];
    if (!quad) {
        const std::string source =
            "//VTK::System::Dec\n//VTK::Output::Dec\nin vec2 texCoord;\n" + definitions +
            readResource(":/shaders/common.glsl").toStdString() +
            readResource(QString::fromStdString(":/shaders/" + shader)).toStdString() +
            "void main() { gl_FragData[0] = shade(); }\n";
        quad =
            std::make_unique<vtkOpenGLQuadHelper>(&windowOf(renderer), nullptr, source.c_str(), "");
    }
    if (quad->Program == nullptr) {
        qFatal("This OpenGL driver cannot compile %s.", shader.c_str());
    }
    windowOf(renderer).GetShaderCache()->ReadyShaderProgram(quad->Program);
    return *quad;
}

std::vector<unsigned> LayerProp::cutToSight(SceneLayer& layer, std::span<const Vec3> corners) {
    const Index pixels = Index{settings_.shot->pixels.width()} * settings_.shot->pixels.height();
    const Patch patch = patchAround(layer.geometry, corners, 2 * pixels,
                                    settings_.textures->target().longestVolumeAxis);
    std::vector<unsigned> textures;
    textures.reserve(layer.wholeChannels.size());
    for (const ChannelPtr& channel : layer.wholeChannels) {
        textures.push_back(patches_.of(channel, layer.geometry.size, patch));
    }
    layer.geometry = patch.gridIn(layer.geometry);
    layer.valueScale = 1;
    return textures;
}

int LayerProp::RenderOpaqueGeometry(vtkViewport* viewport) {
    if (settings_.shot->isRayCast) {
        return 0;
    }
    vtkRenderer& renderer = *vtkRenderer::SafeDownCast(viewport);
    vtkCamera& camera = *renderer.GetActiveCamera();
    Vec3 forward{};
    Vec3 up{};
    camera.GetDirectionOfProjection(forward.data());
    camera.GetViewUp(up.data());
    up = up * camera.GetParallelScale();
    const Vec3 right = cross(forward, up) * renderer.GetTiledAspectRatio();
    const Vec3 middle = focalPointOf(renderer);
    const std::array corners{middle - right - up, middle - right + up, middle + right - up,
                             middle + right + up};

    for (SceneLayer layer : settings_.subject->layers) {
        const bool isVolume = layer.geometry.isVolume();
        const std::vector<unsigned> textures = layer.wholeChannels.empty()
                                                   ? settings_.textures->texturesOf(layer.ref)
                                                   : cutToSight(layer, corners);
        if (textures.empty()) {
            continue;
        }
        const std::string definitions = fmt::format(
            "{}#define KIND {}\n", isVolume ? volumeSampler : imageSampler, kindOf(layer, false));
        Draw draw(renderer, quadFor(renderer, "slice.frag", definitions), settings_);
        draw.set("layer", layer);
        draw.program().SetUniform3f("planeRight", right.data());
        draw.program().SetUniform3f("planeUp", up.data());
        for (std::size_t i = 0; const char* channel : {"red", "green", "blue"}) {
            draw.bind(channel, textures[i++ % textures.size()],
                      isVolume ? GL_TEXTURE_3D : GL_TEXTURE_2D);
        }
        draw.render();
    }
    patches_.dropUnused();
    return 1;
}

void LayerProp::copyDepth(vtkRenderer& renderer) {
    const auto width = static_cast<unsigned>(renderer.GetSize()[0]);
    const auto height = static_cast<unsigned>(renderer.GetSize()[1]);
    if (opaqueDepth_->GetHandle() == 0 || opaqueDepth_->GetWidth() != width ||
        opaqueDepth_->GetHeight() != height) {
        opaqueDepth_->ReleaseGraphicsResources(&windowOf(renderer));
        opaqueDepth_->SetContext(&windowOf(renderer));
        opaqueDepth_->AllocateDepth(width, height, vtkTextureObject::Fixed24);
    }
    opaqueDepth_->CopyFromFrameBuffer(0, 0, 0, 0, renderer.GetSize()[0], renderer.GetSize()[1]);
    opaqueDepth_->Deactivate();
}

int LayerProp::RenderVolumetricGeometry(vtkViewport* viewport) {
    if (!settings_.shot->isRayCast) {
        return 0;
    }
    std::vector<const SceneLayer*> layers;
    std::string samplers;
    std::string forEachLayer = "#define FOR_EACH_LAYER(action)";
    for (const SceneLayer& layer : settings_.subject->layers | std::views::reverse) {
        if (layer.geometry.isVolume() && !layer.style.volumePreset.empty() &&
            layers.size() < mostVolumeLayers &&
            !settings_.textures->texturesOf(layer.ref).empty()) {
            samplers += fmt::format("uniform sampler3D voxels{};\n", layers.size());
            forEachLayer += fmt::format(" action({0}, voxels{0})", layers.size());
            layers.push_back(&layer);
        }
    }
    if (layers.empty()) {
        return 0;
    }
    vtkRenderer& renderer = *vtkRenderer::SafeDownCast(viewport);
    copyDepth(renderer);
    const std::string definitions = fmt::format("{}{}#define LAYERS {}\n{}\n", volumeSampler,
                                                samplers, layers.size(), forEachLayer);
    Draw draw(renderer, quadFor(renderer, "volume.frag", definitions), settings_);
    draw.bind("opaqueDepth", opaqueDepth_->GetHandle(), GL_TEXTURE_2D);
    double diagonal = 0;
    for (std::size_t i = 0; i < layers.size(); ++i) {
        const std::vector<unsigned> textures = settings_.textures->texturesOf(layers[i]->ref);
        // Green carries most of a colour volume's brightness.
        draw.bind(fmt::format("voxels{}", i), textures[textures.size() / 2], GL_TEXTURE_3D);
        draw.set(fmt::format("layers[{}]", i), *layers[i]);
        for (const Vec3& corner : layers[i]->geometry.corners()) {
            diagonal = std::max(diagonal, 2 * length(corner - settings_.subject->grid.centre()));
        }
    }
    const Vec3 focalPoint = focalPointOf(renderer);
    const vtkNew<vtkMatrix4x4> screenToScene;
    vtkMatrix4x4::Invert(renderer.GetActiveCamera()->GetCompositeProjectionTransformMatrix(
                             renderer.GetTiledAspectRatio(), -1, 1),
                         screenToScene);
    std::array<float, 16> columns{};
    for (int i = 0; i < 16; ++i) {
        const double shift =
            i % 4 < 3 ? focalPoint[i % 4] * screenToScene->GetElement(3, i / 4) : 0;
        columns[i] = static_cast<float>(screenToScene->GetElement(i % 4, i / 4) - shift);
    }
    draw.program().SetUniformMatrix4x4("screenToScene", columns.data());
    draw.program().SetUniform3f("cutNormal", settings_.shot->cutNormal.data());
    draw.program().SetUniform3f("cutPoint", (settings_.shot->cutPoint - focalPoint).data());

    constexpr double slabsAlongDiagonal = 400;
    draw.set("unitLength", diagonal / slabsAlongDiagonal);
    draw.set("stepLength", std::max(diagonal / settings_.shot->raySamples,
                                    0.5 * settings_.subject->grid.finestSpacing()));
    draw.render();
    return 1;
}

void LayerProp::ReleaseGraphicsResources(vtkWindow* window) {
    quads_.clear();
    patches_.clear();
    opaqueDepth_->ReleaseGraphicsResources(window);
}

} // namespace voxcaliper::ui
