#include "ui/views/layer_prop.h"

#include "engine/data/levels.h"
#include "ui/views/texture_store.h"

#include <vtkCamera.h>
#include <vtkMatrix4x4.h>
#include <vtkObjectFactory.h>
#include <vtkOpenGLRenderWindow.h>
#include <vtkOpenGLState.h>
#include <vtkRenderer.h>
#include <vtk_glad.h>

#include <QRect>

#include <fmt/ranges.h>

#include <ranges>

namespace voxcaliper::ui {

namespace {

/// OpenGL promises 16 texture units.
constexpr std::size_t mostVolumeLayers = 12;

/// The step from sample to sample through a slab, and how many there are to either side. Along a
/// voxel axis they meet each voxel whose centre lies in it.
std::pair<Vec3, int> samplesThrough(const Geometry& grid, const Vec3& normal, double thickness) {
    const Facing facing = facingOf(grid, normal);
    const double step = distanceAcross(grid, normal) / (facing.isOblique() ? 2 : 1);
    const double reach =
        std::min(thickness / 2, length(grid.corners().back() - grid.corners().front()));
    return {normal * step, static_cast<int>(reach / step + 1e-6)};
}

/// Within the plane, the two steps from one line of voxels to the next.
std::array<Vec3, 2> stepsWithin(const Geometry& grid, const Vec3& normal) {
    const Facing facing = facingOf(grid, normal);
    std::array<Vec3, 2> steps{};
    for (int i = 0; i < 2; ++i) {
        const int axis = (facing.axis + 1 + i) % 3;
        steps.at(i).at(axis) = 1;
        steps.at(i).at(facing.axis) = facing.slope.at(axis);
    }
    return steps;
}

/// As numbered in slice.frag.
int edgesOf(const SceneLayer& layer, const Shot& shot) {
    if (layer.style.isLabels && layer.style.isOutlined) {
        return layer.isPlainMesh() ? 3 : 2;
    }
    return layer.emphasis == Emphasis::Bordered && !(shot.leavesOutlines && layer.hasOutlines())
               ? 1
               : 0;
}

/// The pixels that the grid's box may cover, from the lower left.
QRect pixelsOver(const Geometry& grid, const Vec3& middle, const Vec3& right, const Vec3& up,
                 const QSize& pixels) {
    Bounds covered{{1, 1, 0}, {-1, -1, 0}};
    for (const Vec3& corner : grid.corners()) {
        const auto shareOf = [&](const Vec3& edge) {
            return std::clamp(dot(corner - middle, edge) / dot(edge, edge), -1.0, 1.0);
        };
        const Vec3 place{shareOf(right), shareOf(up), 0};
        covered = covered.with({place, place});
    }
    const auto pixelAt = [&](const Vec3& place) {
        return QPointF((place[0] + 1) * pixels.width(), (place[1] + 1) * pixels.height()) / 2;
    };
    return QRectF(pixelAt(covered.low), pixelAt(covered.high)).toAlignedRect();
}

std::array<float, 16> screenToScene(vtkRenderer& renderer, const Vec3& focalPoint) {
    const vtkNew<vtkMatrix4x4> inverse;
    vtkMatrix4x4::Invert(renderer.GetActiveCamera()->GetCompositeProjectionTransformMatrix(
                             renderer.GetTiledAspectRatio(), -1, 1),
                         inverse);
    std::array<float, 16> columns{};
    for (int i = 0; i < 16; ++i) {
        const double shift = i % 4 < 3 ? focalPoint[i % 4] * inverse->GetElement(3, i / 4) : 0;
        columns[i] = static_cast<float>(inverse->GetElement(i % 4, i / 4) - shift);
    }
    return columns;
}

/// The corners of a box around what the camera can see within the crop box.
std::array<Vec3, 8> cornersInSight(vtkRenderer& renderer, const Subject& subject) {
    constexpr Index cellsAlong = 16;
    std::array<double, 24> planes{};
    renderer.GetActiveCamera()->GetFrustumPlanes(renderer.GetTiledAspectRatio(), planes.data());
    const Bounds whole = subject.viewing.crop.value_or(boundsOf(subject.grid));
    std::optional<Bounds> seen;
    for (Index i = 0; i < cellsAlong * cellsAlong * cellsAlong; ++i) {
        const Vec3 place = asPoint(voxelAt({cellsAlong, cellsAlong, cellsAlong}, i));
        Bounds cell;
        for (int axis = 0; axis < 3; ++axis) {
            cell.low[axis] = std::lerp(whole.low[axis], whole.high[axis], place[axis] / cellsAlong);
            cell.high[axis] =
                std::lerp(whole.low[axis], whole.high[axis], (place[axis] + 1) / cellsAlong);
        }
        const auto isPartlyWithin = [&, corners = cornersOf(cell, subject.grid)](std::size_t at) {
            return std::ranges::any_of(corners, [&](const Vec3& corner) {
                return dot(corner, {planes[at], planes[at + 1], planes[at + 2]}) + planes[at + 3] >
                       0;
            });
        };
        if (std::ranges::all_of(std::array{0, 4, 8, 12}, isPartlyWithin)) {
            seen = seen.value_or(cell).with(cell);
        }
    }
    return cornersOf(seen.value_or(whole), subject.grid);
}

} // namespace

vtkStandardNewMacro(LayerProp);

std::vector<unsigned> LayerProp::cutToSight(SceneLayer& layer, std::span<const Vec3> corners) {
    const Index pixels = Index{sitting_->shot->pixels.width()} * sitting_->shot->pixels.height();
    const bool isDeep =
        sitting_->subject->viewing.normals || sitting_->subject->viewing.slab != Slab::Off;
    const Patch patch = patchAround(layer.geometry, corners, (isDeep ? 32 : 2) * pixels,
                                    sitting_->textures->target().longestVolumeAxis);
    std::vector<unsigned> textures;
    textures.reserve(layer.wholeChannels.size());
    for (const ChannelPtr& channel : layer.wholeChannels) {
        textures.push_back(patches_.of(channel, layer.geometry.size, patch));
    }
    layer.geometry = patch.gridIn(layer.geometry);
    layer.valueScale = 1;
    return textures;
}

unsigned LayerProp::volumeTextureOf(vtkRenderer& renderer, SceneLayer& layer) {
    // Green carries most of a colour volume's brightness.
    const std::vector<unsigned> overview = sitting_->textures->texturesOf(layer.ref);
    if (!layer.values->chunks() || !sitting_->shot->maySharpen) {
        return overview[overview.size() / 2];
    }
    const auto patchOf = [&](const auto& corners) {
        return patchAround(layer.geometry, corners, mostOverviewVoxels,
                           sitting_->textures->target().longestVolumeAxis)
            .evenedIn(layer.geometry);
    };
    const Patch patch = patchOf(cornersInSight(renderer, *sitting_->subject));
    if (patch.stride == patchOf(layer.geometry.corners()).stride) {
        return overview[overview.size() / 2];
    }
    const unsigned texture =
        patches_.of(layer.wholeChannels[overview.size() / 2], layer.geometry.size, patch);
    layer.geometry = patch.gridIn(layer.geometry);
    layer.valueScale = 1;
    return texture;
}

void LayerProp::drawSlice(vtkRenderer& renderer, SceneLayer layer, const Vec3& right,
                          const Vec3& up) {
    const Viewing& viewing = sitting_->subject->viewing;
    const bool isVolume = layer.geometry.isVolume();
    const Slab slab = isVolume && layer.isScan() ? viewing.slab : Slab::Off;
    const Vec3 normal = normalised(cross(right, up));
    Vec3 middle{};
    renderer.GetActiveCamera()->GetFocalPoint(middle.data());
    std::vector<Vec3> corners;
    corners.reserve(8);
    for (int bits = 0; bits < 8; ++bits) {
        const auto [x, y, z] = Bounds{{-1, -1, -0.5}, {1, 1, 0.5}}.corner(bits);
        corners.push_back(middle + right * x + up * y +
                          normal * (slab == Slab::Off ? 0 : z * viewing.slabThickness));
    }
    const std::vector<unsigned> textures = layer.wholeChannels.empty()
                                               ? sitting_->textures->texturesOf(layer.ref)
                                               : cutToSight(layer, corners);
    if (textures.empty()) {
        return;
    }
    const Scans scans = sitting_->shot->scans;
    const bool isMasked = layer.isScan() && (scans == Scans::Checkerboard || scans == Scans::Swipe);
    const LayerStyle& style = layer.style;
    const std::string definitions =
        fmt::format("{}#define KIND {}\n#define SLAB {}\n#define IS_SMOOTH {:d}\n#define MASK {}\n"
                    "#define IS_INTERPOLATED {:d}\n#define HAS_ISO_LINES {:d}\n#define EDGES {}\n",
                    samplerDefinitions(isVolume), kindOf(layer, false), static_cast<int>(slab),
                    style.isLabels && style.hasSmoothOutlines,
                    !isMasked                      ? 0
                    : scans == Scans::Checkerboard ? 1
                                                   : 2,
                    style.isInterpolated, style.hasIsoLines && !style.isLabels,
                    edgesOf(layer, *sitting_->shot));
    vtkOpenGLState* state = windowOf(renderer).GetState();
    const vtkOpenGLState::ScopedglScissor scissor(state);
    const vtkOpenGLState::ScopedglEnableDisable cutting(state, GL_SCISSOR_TEST);
    const QRect covered = pixelsOver(layer.geometry, middle, right, up, sitting_->shot->pixels);
    state->vtkglEnable(GL_SCISSOR_TEST);
    state->vtkglScissor(covered.x(), covered.y(), covered.width(), covered.height());
    passes_.draw(renderer, *sitting_, "slice.frag", definitions, [&](Uniforms& uniforms) {
        const auto [step, reach] = samplesThrough(layer.geometry, normal, viewing.slabThickness);
        const auto [across, down] = stepsWithin(layer.geometry, normal);
        uniforms.set("layer", layer, false);
        uniforms.set("planeRight", right);
        uniforms.set("planeUp", up);
        uniforms.set("slabStep", step);
        uniforms.setWhole("slabReach", reach);
        uniforms.set("voxelAcross", across);
        uniforms.set("voxelDown", down);
        uniforms.set("maskShare", viewing.compareShare);
        uniforms.setWhole("isSecond", layer.isSecondScan ? 1 : 0);
        for (std::size_t i = 0; const char* channel : {"red", "green", "blue"}) {
            uniforms.bind(channel, textures[i++ % textures.size()],
                          isVolume ? GL_TEXTURE_3D : GL_TEXTURE_2D);
        }
    });
}

int LayerProp::RenderOpaqueGeometry(vtkViewport* viewport) {
    const Shot& shot = *sitting_->shot;
    if (shot.isRayCast) {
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
    std::vector<SceneLayer> layers;
    const auto& glimpse = sitting_->subject->glimpse;
    const Glimpse::Part* part = glimpse ? glimpse->partFor(shot.sight) : nullptr;
    for (SceneLayer layer : sitting_->subject->layers) {
        if (part != nullptr && part->images.contains(layer.ref)) {
            layer.geometry = part->images.at(layer.ref).geometry;
            layer.wholeChannels = part->images.at(layer.ref).channels;
        }
        const bool isOtherScan =
            layer.isScan() && shot.scans == (layer.isSecondScan ? Scans::First : Scans::Second);
        if (!isOtherScan &&
            !(shot.leavesOutlines && layer.hasOutlines() && layer.style.isOutlined)) {
            // The view's background must not tint the channels.
            layer.style.isAdditive = !layers.empty() && layer.style.isAdditive;
            layers.push_back(std::move(layer));
        }
    }
    const auto draw = [&](const SceneLayer& layer) { drawSlice(renderer, layer, right, up); };
    if (sitting_->textures->isSoftware()) {
        Vec3 middle{};
        camera.GetFocalPoint(middle.data());
        backdrop_.draw(*sitting_, {middle, right, up}, layers, draw);
    } else {
        std::ranges::for_each(layers, draw);
    }
    patches_.dropUnused();
    return 1;
}

int LayerProp::RenderVolumetricGeometry(vtkViewport* viewport) {
    const Subject& subject = *sitting_->subject;
    std::vector<const SceneLayer*> layers;
    std::vector<int> kinds;
    std::string samplers;
    // A surface needs only the face where it is cut open.
    std::array<std::string, 3> lists{"#define FOR_EACH_SOLID(action)",
                                     "#define FOR_EACH_PROJECTION(action)",
                                     "#define FOR_EACH_SURFACE(action)"};
    for (const SceneLayer& layer : subject.layers | std::views::reverse) {
        const bool isSurface = sitting_->drawsMeshOf(layer);
        if (sitting_->shot->isRayCast && layer.isIn3d() && layers.size() < mostVolumeLayers &&
            (!isSurface || sitting_->isClipped()) &&
            !sitting_->textures->texturesOf(layer.ref).empty()) {
            samplers += fmt::format("uniform sampler3D voxels{};\n", layers.size());
            lists.at(isSurface                     ? 2
                     : layer.palette->isProjection ? 1
                                                   : 0) +=
                fmt::format(" action({0}, voxels{0})", layers.size());
            layers.push_back(&layer);
            kinds.push_back(kindOf(layer, true));
        }
    }
    if (layers.empty()) {
        return 0;
    }
    vtkRenderer& renderer = *vtkRenderer::SafeDownCast(viewport);
    const unsigned depth = passes_.copyDepth(renderer);
    const std::string definitions = fmt::format(
        "{}{}#define LAYERS {}\n#define KINDS {}\n{}\n{}\n{}\n", samplerDefinitions(true), samplers,
        layers.size(), fmt::join(kinds, ", "), lists[0], lists[1], lists[2]);
    double diagonal = 0;
    double drawnDiagonal = 0;
    std::vector<std::pair<SceneLayer, unsigned>> drawn;
    for (const SceneLayer* layer : layers) {
        double own = 0;
        for (const Vec3& corner : layer->geometry.corners()) {
            own = std::max(own, 2 * length(corner - subject.grid.centre()));
        }
        auto& [part, texture] = drawn.emplace_back(*layer, 0);
        texture = volumeTextureOf(renderer, part);
        const auto corners = part.geometry.corners();
        diagonal = std::max(diagonal, own);
        drawnDiagonal = std::max(drawnDiagonal, part.geometry == layer->geometry
                                                    ? own
                                                    : length(corners.back() - corners.front()));
    }
    if (sitting_->shot->maySharpen) {
        patches_.dropUnused();
    }
    passes_.draw(renderer, *sitting_, "volume.frag", definitions, [&](Uniforms& uniforms) {
        uniforms.bind("opaqueDepth", depth, GL_TEXTURE_2D);
        for (std::size_t i = 0; i < drawn.size(); ++i) {
            uniforms.bind(fmt::format("voxels{}", i), drawn[i].second, GL_TEXTURE_3D);
            uniforms.set(fmt::format("layers[{}]", i), drawn[i].first, true);
        }
        constexpr double slabsAlongDiagonal = 400;
        uniforms.set("screenToScene", screenToScene(renderer, uniforms.focalPoint()));
        uniforms.setClipping();
        uniforms.set("unitLength", diagonal / slabsAlongDiagonal);
        uniforms.set("stepLength", std::max(drawnDiagonal / sitting_->shot->raySamples,
                                            0.5 * subject.grid.finestSpacing()));
        uniforms.setWhole("occlusionSamples", sitting_->shot->hasOcclusion ? 20 : 0);
    });
    return 1;
}

void LayerProp::ReleaseGraphicsResources(vtkWindow* window) {
    passes_.release(window);
    patches_.clear();
    backdrop_.release();
}

} // namespace voxcaliper::ui
