#include "ui/views/scene.h"

#include "ui/views/texture_store.h"

#include <ranges>

namespace voxcaliper::ui {

namespace {

/// For each patient axis, the voxel axis nearest to it.
std::array<int, 3> nearestVoxelAxes(const Geometry& grid) {
    std::array order{0, 1, 2};
    std::array best = order;
    double bestFit = 0;
    do {
        double fit = 0;
        for (int axis = 0; axis < 3; ++axis) {
            fit += std::abs(grid.axes.at(order.at(axis)).at(axis));
        }
        if (fit > bestFit) {
            bestFit = fit;
            best = order;
        }
    } while (grid.isAnatomical && std::ranges::next_permutation(order).found);
    return best;
}

} // namespace

const SceneLayer* Scene::legendLayer() const {
    for (const SceneLayer& layer : layers | std::views::reverse) {
        if (!layer.style.isLabels && !layer.style.isAdditive && layer.content != Content::Colour &&
            ((layer.style.colourMap != "Grey" && layer.style.colourMap != "Inverted grey") ||
             layer.content == Content::Distance)) {
            return &layer;
        }
    }
    return nullptr;
}

std::vector<SceneLayer> sceneLayers(const Preview& preview, const Document& document,
                                    const TextureStore& textures, bool showsOverlays,
                                    const std::vector<Ref>& withheld) {
    std::vector<SceneLayer> layers;
    for (const Layer& layer : preview.layers) {
        const LayerStyle& style = layer.styleIn(document);
        std::vector<unsigned> names = textures.texturesOf(layer.ref);
        if (!style.isVisible || names.empty() || (!showsOverlays && layer.origin != mainRole) ||
            std::ranges::count(withheld, layer.origin) > 0) {
            continue;
        }
        Geometry geometry = layer.image.geometry;
        const double scale = unitRatio(geometry, preview.layers.front().image.geometry);
        geometry.spacing = geometry.spacing * scale;
        geometry.origin = geometry.origin * scale;
        // A file's name may be a patient's, and the views end up in screenshots.
        const std::vector<std::string>& quantity = layer.image.channelNames;
        const bool isNamed = layer.image.content == Content::Measure && !quantity.empty();
        const std::string name = isNamed ? quantity.front() : layer.name;
        layers.push_back(
            {namesSource(layer.origin) ? "" : name, layer.image.valueUnit, layer.image.content,
             geometry, style, layer.windowIn(style), std::move(names),
             layer.texels.front()->type() == PixelType::UInt8 ? 255.0F : 1.0F,
             textures.labelRowOf(layer.ref), 0, layer.image.channels.front(), layer.image.emphasis,
             namesSource(layer.origin) ? nullptr : layer.image.segmentation});
    }
    return layers;
}

PlaneAxes axesOf(const Geometry& grid, Plane plane) {
    const std::array<int, 3> voxelAxes = nearestVoxelAxes(grid);
    const auto towards = [&](int patientAxis) {
        const Vec3& axis = grid.axes.at(voxelAxes.at(patientAxis));
        return grid.isAnatomical && axis.at(patientAxis) < 0 ? axis * -1 : axis;
    };
    // Heads are up; a stack of micrographs starts at the top.
    const Vec3 up =
        plane == Plane::Axial ? towards(1) * -1 : towards(2) * (grid.isAnatomical ? 1 : -1);
    return {towards(plane == Plane::Sagittal ? 1 : 0), up, voxelAxes.at(static_cast<int>(plane))};
}

Plane planeOf(const Geometry& grid) {
    const std::array<int, 3> voxelAxes = nearestVoxelAxes(grid);
    return static_cast<Plane>(std::ranges::find(voxelAxes, 2) - voxelAxes.begin());
}

std::string nameOf(const Geometry& grid, Plane plane) {
    constexpr std::array anatomical{"Sagittal", "Coronal", "Axial"};
    constexpr std::array plain{"YZ", "XZ", "XY"};
    return (grid.isAnatomical ? anatomical : plain).at(static_cast<int>(plane));
}

char sideLetter(const Vec3& direction) {
    const auto* largest =
        std::ranges::max_element(direction, {}, [](double part) { return std::abs(part); });
    return (*largest > 0 ? "LPS" : "RAI")[largest - direction.begin()];
}

} // namespace voxcaliper::ui
