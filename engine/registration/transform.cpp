#include "engine/registration/transform.h"

#include "engine/data/layer_style.h"

#include <numbers>

namespace voxcaliper {

namespace transforms {
namespace {

kernels::VoxelMap voxelMapOf(const Affine& affine) {
    return {affine.offset, affine.columns};
}

kernels::Mapping mappingOf(const Device& device, const Transform& transform, const Affine& toFixed,
                           const Affine& fromMoving) {
    const Affine outer = fromMoving.after(transform.affine);
    kernels::Mapping mapping{voxelMapOf(outer.after(toFixed))};
    if (!transform.isLinear()) {
        const Image& field = transform.field;
        for (int part = 0; part < 3; ++part) {
            mapping.field[part] =
                static_cast<const float*>(field.channels[part]->pixels(device).data);
        }
        mapping.fieldSize = field.geometry.size;
        mapping.toField = voxelMapOf(Affine::placing(field.geometry).inverse().after(toFixed));
        mapping.perShift = outer.columns;
    }
    return mapping;
}

double outsideOf(const Device& device, const Image& image) {
    constexpr double air = -1000;
    if (image.content == Content::Clearance || image.content == Content::Distance) {
        return isInteger(image.type()) ? 0 : NAN;
    }
    const auto summary = image.channels.front()->summary(device);
    return summary->statistics.minimum < 0 && looksLikeCt(image, *summary) &&
                   bytesPerPixel(image.type()) > 1
               ? air
               : 0;
}

} // namespace
} // namespace transforms

bool Affine::isRigid() const {
    for (int i = 0; i < 9; ++i) {
        if (std::abs(dot(columns[i / 3], columns[i % 3]) - (i % 4 == 0 ? 1 : 0)) > 1e-6) {
            return false;
        }
    }
    return determinant() > 0;
}

double Affine::angle() const {
    const Vec3 x = normalised(columns[0]);
    const Vec3 z = normalised(cross(x, columns[1]));
    const Vec3 y = cross(z, x);
    const double sine = length({y[2] - z[1], z[0] - x[2], x[1] - y[0]});
    return std::atan2(sine, x[0] + y[1] + z[2] - 1) * 180 / std::numbers::pi;
}

Affine Affine::after(const Affine& first) const {
    return {{turned(first.columns[0]), turned(first.columns[1]), turned(first.columns[2])},
            (*this)(first.offset)};
}

Affine Affine::inverse() const {
    Affine back;
    for (int row = 0; row < 3; ++row) {
        const Vec3 own =
            cross(columns[(row + 1) % 3], columns[(row + 2) % 3]) * (1 / determinant());
        for (int column = 0; column < 3; ++column) {
            back.columns[column][row] = own[column];
        }
    }
    back.offset = back.turned(offset) * -1;
    return back;
}

Affine Affine::turn(const Vec3& axis, const Vec3& centre) {
    const double radians = length(axis);
    const Vec3 unit = radians > 0 ? normalised(axis) : Vec3();
    Affine turn;
    for (Vec3& column : turn.columns) {
        const Vec3 aside = cross(unit, column);
        column = column + aside * std::sin(radians) + cross(unit, aside) * (1 - std::cos(radians));
    }
    turn.offset = centre - turn.turned(centre);
    return turn;
}

Affine Affine::placing(const Geometry& grid) {
    return {{grid.axes[0] * grid.spacing[0], grid.axes[1] * grid.spacing[1],
             grid.axes[2] * grid.spacing[2]},
            grid.origin};
}

std::array<Vec3, 2> boundsThrough(const Geometry& grid, const Affine& affine) {
    Vec3 low{infinity, infinity, infinity};
    Vec3 high = low * -1;
    for (const Vec3& corner : grid.corners()) {
        std::ranges::transform(low, affine(corner), low.begin(), std::ranges::min);
        std::ranges::transform(high, affine(corner), high.begin(), std::ranges::max);
    }
    return {low, high};
}

double farthestApart(const Geometry& grid, const Affine& first, const Affine& second) {
    double most = 0;
    for (const Vec3& corner : grid.corners()) {
        most = std::max(most, length(first(corner) - second(corner)));
    }
    return most;
}

Vec3 Transform::operator()(const Vec3& position) const {
    return kernels::mappedPlace(transforms::mappingOf({}, *this, {}, {}), position);
}

// Newton's method, with steps halved until they help. The field does not fold, so it converges.
Vec3 Transform::inverseAt(const Vec3& position) const {
    const kernels::Mapping mapping = transforms::mappingOf({}, *this, {}, {});
    const auto missAt = [&](const Vec3& at) {
        return kernels::mappedPlace(mapping, at) - position;
    };
    const double nudge = grid.finestSpacing() / 10;
    Vec3 at = affine.inverse()(position);
    for (int turn = 0; turn < 50 && length(missAt(at)) > 1e-4 * nudge; ++turn) {
        const Vec3 miss = missAt(at);
        Affine slope;
        for (Vec3& column : slope.columns) {
            column = (missAt(at + column * nudge) - miss) * (1 / nudge);
        }
        Vec3 step = slope.inverse()(miss);
        for (int halving = 0; halving < 10 && length(missAt(at - step)) > length(miss); ++halving) {
            step = step * 0.5;
        }
        at = at - step;
    }
    return at;
}

kernels::Mapping Transform::mapping(const Device& device, const Geometry& from,
                                    const Geometry& to) const {
    return transforms::mappingOf(device, *this, Affine::placing(from),
                                 Affine::placing(to).inverse());
}

Geometry inUnitOf(Geometry grid, const Geometry& other) {
    const double ratio = unitRatio(grid, other);
    grid.spacing = grid.spacing * ratio;
    grid.origin = grid.origin * ratio;
    grid.unit = grid.isCalibrated() && other.isCalibrated() ? other.unit : grid.unit;
    return grid;
}

Image resampled(const Device& device, const Image& image, const Transform& transform) {
    const Geometry& grid = transform.grid;
    const bool isLabels = image.content == Content::Labels || image.content == Content::Mask;
    // A map's 0 is no value to mix with the others.
    const kernels::Sampling sampling{!isLabels && image.content != Content::Measure &&
                                         !image.paletteIndices,
                                     isLabels ? 0 : transforms::outsideOf(device, image)};
    const kernels::Mapping mapping =
        transform.mapping(device, grid, inUnitOf(image.geometry, grid));
    const auto warped = [&](const ChannelPtr& channel) {
        const Buffer values =
            device.allocateBytes(voxelCount(grid.size) * bytesPerPixel(channel->type()));
        kernels::warp(device, channel->pixels(device), image.geometry.size, mapping, grid.size,
                      sampling, values.data());
        device.finish();
        return std::make_shared<const Channel>(values, channel->type());
    };
    Image result = image;
    result.geometry = grid;
    result.timepoints = 1;
    result.joinedLabels.reset();
    std::ranges::transform(image.channels, result.channels.begin(), warped);
    result.paletteIndices = image.paletteIndices ? warped(image.paletteIndices) : nullptr;
    return result;
}

Image moved(const Device& device, const Image& image, const Transform& transform) {
    if (!transform.isLinear() || !transform.affine.isRigid()) {
        return resampled(device, image, transform);
    }
    const Affine back = transform.affine.inverse();
    Image result = image;
    Geometry& grid = result.geometry = inUnitOf(image.geometry, transform.grid);
    grid.origin = back(grid.origin);
    for (Vec3& axis : grid.axes) {
        axis = back.turned(axis);
    }
    grid.frame = transform.grid.frame;
    grid.scannedHeights.clear();
    result.joinedLabels.reset();
    return result;
}

Image displacementsOf(const Device& device, const Transform& transform) {
    const Geometry& grid = transform.grid;
    const Affine placing = Affine::placing(grid);
    kernels::Mapping mapping = transforms::mappingOf(device, transform, placing, {});
    mapping.affine.first = mapping.affine.first - placing.offset;
    for (int axis = 0; axis < 3; ++axis) {
        mapping.affine.steps[axis] = mapping.affine.steps[axis] - placing.columns[axis];
    }
    ImageDraft<float> draft(device, grid, 3);
    kernels::mappedPlaces(device, mapping, grid.size,
                          {draft.data(0), draft.data(1), draft.data(2)});
    Image field = std::move(draft).finish(Content::Coordinates, grid.unit);
    field.channels.resize(grid.isVolume() || grid.isAnatomical ? 3 : 2);
    return field;
}

} // namespace voxcaliper
