#include "engine/io/dicom/series.h"
#include "kernels/runtime/parallel.h"

namespace voxcaliper::io {

namespace {

/// Whether a voxel above the background would fall off the grid's sides.
template <class T>
bool losesContent(const T* values, const Size3& size, const std::vector<Vec3>& places,
                  double background) {
    const auto isOff = [&](int axis, Index index, const Vec3& place) {
        const double shifted = static_cast<double>(index) + place[axis];
        return shifted < -0.01 || shifted > static_cast<double>(size[axis]) - 0.99;
    };
    for (Index row = 0; row < size[1] * size[2]; ++row) {
        const Vec3& place = places[row / size[1]];
        const bool isRowOff = isOff(1, row % size[1], place);
        for (Index x = 0; x < size[0]; ++x) {
            if ((isRowOff || isOff(0, x, place)) && values[row * size[0] + x] > background) {
                return true;
            }
        }
    }
    return false;
}

void widen(Geometry& grid, std::vector<Vec3>& places) {
    constexpr double farthest = 1e6;
    for (int axis = 0; axis < 2; ++axis) {
        const auto [lowest, highest] =
            std::ranges::minmax(places, {}, [&](const Vec3& place) { return place[axis]; });
        const double before = std::min(farthest, std::ceil(-lowest[axis] - 0.01));
        const double after = std::min(farthest, std::ceil(highest[axis] - 0.01));
        grid.size[axis] += static_cast<Index>(before + after);
        grid.origin = grid.origin - grid.axes[axis] * (before * grid.spacing[axis]);
        for (Vec3& place : places) {
            place[axis] += before;
        }
    }
    checkSize(grid.size);
}

/// Adds `weight` times one row of the grid, as a slice that lies at `place` gives it.
template <class T>
void addRow(const T* slice, const Size3& size, const Vec3& place, Index y, double weight,
            double outside, std::vector<double>& row) {
    const std::array shift{std::floor(-place[0]), std::floor(-place[1])};
    for (int corner = 0; corner < 4; ++corner) {
        const auto share = [&](int axis) {
            const double beyond = -place[axis] - shift[axis];
            return (corner >> axis & 1) == 1 ? beyond : 1 - beyond;
        };
        const double own = weight * share(0) * share(1);
        const Index fromY = y + std::llround(shift[1]) + corner / 2;
        Index fromX = std::llround(shift[0]) + corner % 2;
        for (std::size_t x = 0; own > 0 && x < row.size(); ++x, ++fromX) {
            const bool isInside = fromX >= 0 && fromX < size[0] && fromY >= 0 && fromY < size[1];
            row[x] += own * (isInside ? slice[fromY * size[0] + fromX] : outside);
        }
    }
}

template <class T>
ChannelPtr resampled(const T* values, const Size3& size, const std::vector<Vec3>& places,
                     const Size3& wanted, double outside, const Device& device) {
    const Buffer output = Device().allocate<T>(voxelCount(wanted));
    parallelFor(device, wanted[1] * wanted[2], wanted[0], [&](Index begin, Index end) {
        std::vector<double> row(wanted[0]);
        for (Index i = begin; i < end; ++i) {
            const Index slice = i / wanted[1];
            const auto z = static_cast<double>(slice);
            const Index above =
                std::partition_point(places.begin() + 1, places.end() - 1,
                                     [&](const Vec3& place) { return place[2] < z; }) -
                places.begin();
            const double share = std::clamp(
                (z - places[above - 1][2]) / (places[above][2] - places[above - 1][2]), 0.0, 1.0);
            std::ranges::fill(row, 0);
            for (const Index from : {above - 1, above}) {
                addRow(values + from * size[0] * size[1], size, places[from], i % wanted[1],
                       from == above ? share : 1 - share, outside, row);
            }
            std::ranges::transform(row, output.data<T>() + i * wanted[0], [](double value) {
                return static_cast<T>(std::is_integral_v<T> ? std::nearbyint(value) : value);
            });
        }
    });
    return std::make_shared<Channel>(output, pixelTypeOf<T>());
}

} // namespace

Image resampleStack(const Image& slices, std::vector<Vec3> places, Geometry grid,
                    const Device& device) {
    constexpr double densestAir = -900;
    const Size3& size = slices.geometry.size;
    const kernels::Statistics range = kernels::statistics({}, slices.pixels({}));

    if (slices.valueUnit != "HU" || visitPixels(slices.pixels({}), [&](const auto* values) {
            return losesContent(values, size, places, densestAir);
        })) {
        widen(grid, places);
    }
    Image image = slices;
    image.geometry = grid;
    for (ChannelPtr& channel : image.channels) {
        channel = visitPixels(channel->pixels({}), [&](const auto* values) {
            return resampled(values, size, places, grid.size,
                             slices.isShownInverted ? range.maximum : range.minimum, device);
        });
    }
    return image;
}

} // namespace voxcaliper::io
