#include "engine/display/overlay.h"

#include "engine/data/grids.h"
#include "engine/display/colour_maps.h"
#include "engine/display/patch.h"
#include "engine/display/planes.h"
#include "kernels/runtime/any_pixel.h"

namespace voxcaliper {

namespace {

/// Square pixels on a plane through the main image.
struct Raster {
    Index width;
    Index height;
    double pixelSize;
    /// The centre of the first pixel, and unit vectors along a row and a column.
    Vec3 first;
    Vec3 right;
    Vec3 down;

    Raster(const Geometry& grid, const PlaneAxes& axes, double slice, double longestSide)
        : right(axes.right), down(axes.up * -1) {
        const Vec3 diagonal = (grid.corners().front() - grid.centre()) * 2;
        const double across = std::abs(dot(diagonal, right));
        const double along = std::abs(dot(diagonal, down));
        pixelSize = std::max(across, along) / longestSide;
        width = std::max(Index{1}, std::lround(across / pixelSize));
        height = std::max(Index{1}, std::lround(along / pixelSize));
        Vec3 middle = grid.indexOf(grid.centre());
        middle.at(axes.sliceAxis) = slice;
        first = grid.positionOf(middle) -
                (right * static_cast<double>(width - 1) + down * static_cast<double>(height - 1)) *
                    (pixelSize / 2);
    }

    /// The nearest voxel's for each pixel, and NaN outside the layer.
    std::vector<float> valuesOf(const Layer& layer, int channel, const Geometry& main) const {
        const Geometry& grid = layer.image.geometry;
        const auto indexOf = [&](const Vec3& position) {
            return grid.indexOf(position * unitRatio(main, grid)) + Vec3{0.5, 0.5, 0.5};
        };
        const Vec3 start = indexOf(first);
        const Vec3 stepX = indexOf(first + right * pixelSize) - start;
        const Vec3 stepY = indexOf(first + down * pixelSize) - start;
        const Vec3 end = asPoint(grid.size);
        std::vector<Vec3> corners;
        for (const double x : {0.0, static_cast<double>(width - 1)}) {
            for (const double y : {0.0, static_cast<double>(height - 1)}) {
                corners.push_back((first + (right * x + down * y) * pixelSize) *
                                  unitRatio(main, grid));
            }
        }
        // Of one that is in chunks, only about as many voxels as the picture has pixels.
        const Patch patch = layer.image.isChunked()
                                ? patchAround(grid, corners, 8 * width * height, maxAxisLength)
                                : Patch{{}, grid.size};
        const ChannelPtr& whole = layer.image.channels.at(channel);
        const ChannelPtr part = layer.image.isChunked() ? patch.cutFrom(*whole, grid.size) : whole;
        const Pixels pixels = part->pixels(Device());
        std::vector<float> values(width * height, NAN);
        for (Index y = 0; y < height; ++y) {
            for (Index x = 0; x < width; ++x) {
                const Vec3 at =
                    start + stepX * static_cast<double>(x) + stepY * static_cast<double>(y);
                if (at[0] >= 0 && at[1] >= 0 && at[2] >= 0 && at[0] < end[0] && at[1] < end[1] &&
                    at[2] < end[2]) {
                    const auto along = [&](int axis) {
                        return std::clamp((static_cast<Index>(at[axis]) - patch.first[axis]) /
                                              patch.stride[axis],
                                          Index{0}, patch.size[axis] - 1);
                    };
                    values[y * width + x] = static_cast<float>(
                        valueAt(pixels, linearIndex(patch.size, {along(0), along(1), along(2)})));
                }
            }
        }
        return values;
    }

    /// The x, y and radius, in pixels, of where it cuts a ball. The radius is NaN where it misses.
    Vec3 ringOf(const Shapes& balls, std::size_t row, const Geometry& main) const {
        const Geometry& grid = balls.grid;
        const double scale = unitRatio(grid, main);
        const Vec3 offset = grid.positionOf(balls.centres[row]) * scale - first;
        const double depth = grid.isVolume() ? dot(offset, cross(right, down)) : 0;
        return Vec3{dot(offset, right), dot(offset, down),
                    std::sqrt(std::pow(balls.radii[row] * scale, 2) - depth * depth)} *
               (1 / pixelSize);
    }

    bool isOnEdge(const std::vector<float>& values, Index i) const {
        const auto differs = [&](bool exists, Index step) {
            return exists && values[i + step] != values[i];
        };
        return differs(i % width > 0, -1) || differs(i % width < width - 1, 1) ||
               differs(i >= width, -width) || differs(i < width * (height - 1), width);
    }
};

bool isBlank(float value, const Layer& layer, const LayerStyle& style) {
    return std::isnan(value) ||
           (value == 0 && (style.isLabels || layer.image.content == Content::Distance ||
                           layer.image.content == Content::Measure));
}

auto rowsOfBalls(const Layer& layer) {
    return std::views::iota(std::size_t{0}, layer.shapes ? layer.shapes->radii.size() : 0);
}

class OverlayPainter {
public:
    OverlayPainter(const Raster& raster, const Geometry& main)
        : raster_(raster), main_(main), pixels_(raster.width * raster.height) {}

    void addLabels(const Layer& layer, const LayerStyle& style) {
        const std::vector<float> labels = raster_.valuesOf(layer, 0, main_);
        const auto& segmentation = layer.image.segmentation;
        for (Index i = 0; i < std::ssize(labels); ++i) {
            if (isBlank(labels[i], layer, style)) {
                continue;
            }
            const bool isOnEdge = raster_.isOnEdge(labels, i);
            const Segment* segment = segmentation ? segmentation->find(0, labels[i]) : nullptr;
            blend(i, segment != nullptr ? segment->colour : labelColour(std::llround(labels[i])),
                  isOnEdge ? std::min(1.0, 2 * style.opacity)
                           : (style.isOutlined ? 0 : style.opacity));
        }
    }

    void addValues(const Layer& layer, const LayerStyle& style) {
        const bool isColour = layer.image.content == Content::Colour;
        std::vector<std::vector<float>> channels(isColour ? 3 : 1);
        for (int c = 0; c < std::ssize(channels); ++c) {
            channels[c] = raster_.valuesOf(layer, c, main_);
        }
        const ValueRange window = layer.windowIn(style);
        const ColourMap map = colourMapNamed(style.colourMap);
        for (Index i = 0; i < std::ssize(pixels_); ++i) {
            const auto share = [&](int c) {
                const double own = (channels[c][i] - window.low) / (window.high - window.low);
                return own > 0 ? std::min(own, 1.0) : 0;
            };
            if (!isBlank(channels[0][i], layer, style)) {
                blend(i, isColour ? Rgb{share(0), share(1), share(2)} : map.at(share(0)),
                      style.opacity, style.isAdditive);
            }
        }
    }

    void addRing(const Vec3& ring, const Rgb& colour) {
        const auto [x, y, radius] = ring;
        const auto within = [](double at, Index end) {
            return static_cast<Index>(std::clamp(at, 0.0, static_cast<double>(end)));
        };
        const double reach = radius + 3;
        for (Index row = within(y - reach, raster_.height); row < within(y + reach, raster_.height);
             ++row) {
            for (Index column = within(x - reach, raster_.width);
                 column < within(x + reach, raster_.width); ++column) {
                const double off = std::abs(
                    length({static_cast<double>(column) - x, static_cast<double>(row) - y, 0}) -
                    radius);
                // A dark edge keeps it in sight on a bright image.
                blend(row * raster_.width + column, {}, 0.5 * std::clamp(2.2 - off, 0.0, 1.0));
                blend(row * raster_.width + column, colour, std::clamp(1.3 - off, 0.0, 1.0));
            }
        }
    }

    Image finish() const {
        ImageDraft<std::uint8_t> draft({}, {.size = {raster_.width, raster_.height, 1}}, 3);
        for (int c = 0; c < 3; ++c) {
            std::ranges::transform(pixels_, draft.data(c), [c](const Rgb& colour) {
                return static_cast<std::uint8_t>(std::lrint(255 * std::min(colour[c], 1.0)));
            });
        }
        return std::move(draft).finish(Content::Colour);
    }

private:
    void blend(Index i, const Rgb& colour, double opacity, bool isAdditive = false) {
        pixels_[i] = pixels_[i] * (isAdditive ? 1 : 1 - opacity) + colour * opacity;
    }

    const Raster& raster_;
    const Geometry& main_;
    std::vector<Rgb> pixels_;
};

Index amountShown(const Preview& preview, const Raster& raster, const Geometry& grid) {
    Index amount = 0;
    for (const Layer& layer : preview.layers) {
        if (namesSource(layer.origin) || !layer.isShownIn(preview.document)) {
            continue;
        }
        for (const std::size_t row : rowsOfBalls(layer)) {
            amount += raster.ringOf(*layer.shapes, row, grid)[2] > 0 ? 1 : 0;
        }
        if (const LayerStyle& style = layer.styleIn(preview.document); layer.hasVoxels()) {
            amount += std::ranges::count_if(raster.valuesOf(layer, 0, grid), [&](float value) {
                return !isBlank(value, layer, style);
            });
        }
    }
    return amount;
}

double sliceToShow(const Preview& preview, const Geometry& grid, const PlaneAxes& axes) {
    constexpr double surveySide = 96;
    const auto slices = static_cast<double>(grid.size.at(axes.sliceAxis));
    for (const Layer& layer : preview.layers) {
        if (layer.shapes && layer.shapes->isHighlight) {
            const Vec3 place = carriedOver(layer.shapes->centres.at(0), layer.shapes->grid, grid);
            return std::clamp(std::round(place.at(axes.sliceAxis)), 0.0, slices - 1);
        }
    }
    // The amount, the nearness to the middle, and the slice.
    std::tuple<Index, double, double> best{-1, 0, 0};
    for (Index i = 0; i < grid.size.at(axes.sliceAxis) && slices > 1; ++i) {
        const auto slice = static_cast<double>(i);
        best = std::max(best, {amountShown(preview, Raster(grid, axes, slice, surveySide), grid),
                               -std::abs(slice - slices / 2), slice});
    }
    return std::get<2>(best);
}

} // namespace

Image overlayOf(const Preview& preview) {
    const Geometry& grid = preview.layers.front().image.geometry;
    const PlaneAxes axes = axesOf(grid, grid.isVolume() ? Plane::Axial : planeOf(grid));
    const Raster raster(
        grid, axes, sliceToShow(preview, grid, axes),
        std::clamp(static_cast<double>(std::ranges::max(grid.size)), 512.0, 1024.0));
    OverlayPainter painter(raster, grid);
    for (const Layer& layer : preview.layers) {
        const LayerStyle& style = layer.styleIn(preview.document);
        if (!style.isVisible) {
            continue;
        }
        if (layer.hasVoxels()) {
            style.isLabels ? painter.addLabels(layer, style) : painter.addValues(layer, style);
        }
        for (const std::size_t row : rowsOfBalls(layer)) {
            if (const Vec3 ring = raster.ringOf(*layer.shapes, row, grid); ring[2] > 0) {
                painter.addRing(ring, layer.shapes->look(row).colour);
            }
        }
    }
    return painter.finish();
}

} // namespace voxcaliper
