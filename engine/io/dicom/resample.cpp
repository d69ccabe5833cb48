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

/// One slice's values, and where they go.
template <class T>
struct PlacedSlice {
    const T* values;
    Vec3 place;
    ValueRange padding;

    bool isReal(T value) const {
        // The padding's limits have been rounded as its values have.
        using Limit = std::conditional_t<std::is_same_v<T, float>, float, double>;
        return value < static_cast<Limit>(padding.low) || value > static_cast<Limit>(padding.high);
    }
};

/// Only real values are blended. Where they make up less than half, the voxel is padding.
struct Blend {
    double sum = 0;
    double weight = 0;
    double padding = 0;

    double value() const { return weight >= 0.5 ? sum / weight : padding; }
};

/// Adds `weight` times one row of the grid, as the slice gives it.
template <class T>
void addRow(const PlacedSlice<T>& slice, const Size3& size, Index y, double weight,
            std::vector<Blend>& row) {
    const std::array shift{std::floor(-slice.place[0]), std::floor(-slice.place[1])};
    for (int corner = 0; corner < 4; ++corner) {
        const auto share = [&](int axis) {
            const double beyond = -slice.place[axis] - shift[axis];
            return (corner >> axis & 1) == 1 ? beyond : 1 - beyond;
        };
        const double own = weight * share(0) * share(1);
        const Index fromY = y + std::llround(shift[1]) + corner / 2;
        const Index offset = std::llround(shift[0]) + corner % 2;
        if (own <= 0 || fromY < 0 || fromY >= size[1]) {
            continue;
        }
        const Index end = std::min(std::ssize(row), size[0] - offset);
        for (Index x = std::max<Index>(0, -offset); x < end; ++x) {
            if (const T value = slice.values[fromY * size[0] + x + offset]; slice.isReal(value)) {
                row[x].sum += own * value;
                row[x].weight += own;
            } else {
                row[x].padding = static_cast<double>(value);
            }
        }
    }
}

template <class T>
ChannelPtr resampled(const std::vector<PlacedSlice<T>>& slices, const Size3& size,
                     const Size3& wanted, double outside, const Device& device) {
    const Buffer output = Device().allocate<T>(voxelCount(wanted));
    parallelFor(device, wanted[1] * wanted[2], wanted[0], [&](Index begin, Index end) {
        std::vector<Blend> row(wanted[0]);
        for (Index i = begin; i < end; ++i) {
            const Index slice = i / wanted[1];
            const auto z = static_cast<double>(slice);
            const auto above =
                std::partition_point(slices.begin() + 1, slices.end() - 1,
                                     [&](const PlacedSlice<T>& each) { return each.place[2] < z; });
            const auto below = above - 1;
            const double share =
                std::clamp((z - below->place[2]) / (above->place[2] - below->place[2]), 0.0, 1.0);
            std::ranges::fill(row, Blend{.padding = outside});
            addRow(*below, size, i % wanted[1], 1 - share, row);
            addRow(*above, size, i % wanted[1], share, row);
            std::ranges::transform(row, output.data<T>() + i * wanted[0], [](const Blend& blend) {
                return static_cast<T>(std::is_integral_v<T> ? std::nearbyint(blend.value())
                                                            : blend.value());
            });
        }
    });
    return std::make_shared<Channel>(output, pixelTypeOf<T>());
}

} // namespace

std::optional<Geometry> resampledGrid(const StackPlan& plan, const std::string& valueUnit) {
    Geometry grid = plan.grid;
    std::vector<Vec3> places = plan.places;
    widen(grid, places);
    return valueUnit != "HU" || grid == plan.grid ? std::optional(grid) : std::nullopt;
}

Image resampleStack(const Image& slices, const StackPlan& plan, const Device& device) {
    constexpr double densestAir = -900;
    const Size3& size = slices.geometry.size;
    const kernels::Statistics range = kernels::statistics({}, slices.pixels({}));
    const bool isCt = slices.valueUnit == "HU";
    Image image = slices;
    image.geometry = plan.grid;
    std::vector<Vec3> places = plan.places;
    if (!isCt || visitPixels(slices.pixels({}), [&](const auto* values) {
            return losesContent(values, size, places, densestAir);
        })) {
        widen(image.geometry, places);
    }
    for (ChannelPtr& channel : image.channels) {
        channel = visitPixels(channel->pixels({}), [&]<class T>(const T* values) {
            std::vector<PlacedSlice<T>> placed;
            for (Index z = 0; z < size[2]; ++z) {
                ValueRange padding = paddingOf(plan.slices[z]);
                if (std::isnan(padding.low)) {
                    padding = {infinity, -infinity};
                }
                // Many scanners pad without saying so, or name another value than they use.
                if (isCt && range.minimum < Summary::lowestAir &&
                    padding.high < Summary::lowestAir) {
                    padding = {range.minimum, std::max(padding.high, range.minimum)};
                }
                placed.push_back({values + z * size[0] * size[1], places[z], padding});
            }
            return resampled(placed, size, image.geometry.size,
                             slices.isShownInverted ? range.maximum : range.minimum, device);
        });
    }
    return image;
}

} // namespace voxcaliper::io
