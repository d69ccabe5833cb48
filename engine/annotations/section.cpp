#include "engine/annotations/section.h"

namespace voxcaliper {

namespace section {
namespace {

/// The first and the last depth of the voxels that it cuts in a line. Rounding must not take in a
/// neighbour that it only touches.
std::pair<Index, Index> depthsAt(const Section& section, const Vec3& voxel) {
    const double depth = section.offset + dot(section.slope, voxel);
    const double rise = std::max(Facing{section.axis, section.slope}.halfRise() - 1e-6, 0.0);
    return {section.index + std::llround(depth - rise), section.index + std::llround(depth + rise)};
}

Runs obliqueOf(const Section& section, const Slices& mask) {
    const Index height = section.size()[1];
    const int across = section.axes()[0];
    const int down = section.axes()[1];
    std::vector<Index> pixels;
    for (const auto& slice : mask) {
        const Index z = slice.first;
        kernels::forEachSpan(*slice.second, section.volume[1], [&](Index x, Index top, Index end) {
            const auto heightAt = [&](Index y) {
                const Vec3 voxel = asPoint({x, y, z});
                return voxel[section.axis] - static_cast<double>(section.index) -
                       std::round(section.offset + dot(section.slope, voxel));
            };
            for (Index y = top; y < end && heightAt(y) * heightAt(end - 1) <= 0; ++y) {
                if (const Voxel voxel{x, y, z}; heightAt(y) == 0) {
                    pixels.push_back(voxel[across] * height + voxel[down]);
                }
            }
        });
    }
    std::ranges::sort(pixels);
    Runs runs;
    for (const Index pixel : pixels) {
        kernels::appendRun(runs, pixel, pixel + 1);
    }
    return runs;
}

Slices obliquelyLifted(const Section& section, const Runs& runs) {
    std::map<Index, std::vector<Index>> positions;
    kernels::forEachSpan(runs, section.size()[1], [&](Index x, Index top, Index end) {
        Voxel voxel{};
        voxel[section.axes()[0]] = x;
        for (Index y = top; y < end; ++y) {
            voxel[section.axes()[1]] = y;
            const auto [first, last] = depthsAt(section, asPoint(voxel));
            for (Index depth = std::max(first, Index{0});
                 depth <= std::min(last, section.volume[section.axis] - 1); ++depth) {
                voxel[section.axis] = depth;
                positions[voxel[2]].push_back(voxel[0] * section.volume[1] + voxel[1]);
            }
        }
    });
    Slices slices;
    for (auto& [z, own] : positions) {
        std::ranges::sort(own);
        Runs slice;
        for (const Index position : own) {
            kernels::appendRun(slice, position, position + 1);
        }
        setSlice(slices, z, std::move(slice));
    }
    return slices;
}

} // namespace
} // namespace section

Section sectionThrough(const Size3& volume, const Facing& facing, const Vec3& voxel) {
    const double depth = facing.depthAt({}, voxel);
    // In steps, so that the same plane compares equal however it was arrived at.
    constexpr double steps = 1024;
    const double stepped = std::round(depth * steps) / steps;
    return {volume, facing.axis, std::llround(stepped), facing.slope,
            facing.isOblique() ? stepped - std::round(stepped) : 0};
}

std::optional<Voxel> Section::voxelAt(Index x, Index y) const {
    Voxel voxel{};
    voxel[axes()[0]] = x;
    voxel[axes()[1]] = y;
    voxel[axis] = index + std::llround(offset + dot(slope, asPoint(voxel)));
    return voxel[axis] >= 0 && voxel[axis] < volume[axis] ? std::optional(voxel) : std::nullopt;
}

bool Section::cuts(const Voxel& voxel) const {
    const auto [first, last] = section::depthsAt(*this, asPoint(voxel));
    return first <= voxel[axis] && voxel[axis] <= last;
}

bool Section::cutsVolume() const {
    double lowest = static_cast<double>(index) + offset;
    double highest = lowest;
    for (const int other : axes()) {
        (slope[other] < 0 ? lowest : highest) +=
            slope[other] * static_cast<double>(volume[other] - 1);
    }
    return highest > -0.5 && lowest < static_cast<double>(volume[axis]) - 0.5;
}

kernels::Point Section::pointOf(const Vec3& voxel) const {
    return {voxel[axes()[0]] + 0.5, voxel[axes()[1]] + 0.5};
}

Vec3 Section::voxelOf(const kernels::Point& point) const {
    Vec3 voxel{};
    voxel[axes()[0]] = point[0] - 0.5;
    voxel[axes()[1]] = point[1] - 0.5;
    voxel[axis] = static_cast<double>(index) + offset + dot(slope, voxel);
    return voxel;
}

Runs Section::of(const Slices& mask) const {
    if (isOblique()) {
        return section::obliqueOf(*this, mask);
    }
    if (axis == 2) {
        return sliceOf(mask, index);
    }
    Runs runs;
    for (const auto& [z, slice] : mask) {
        const Index first = z * size()[1];
        kernels::forEachSpan(*slice, volume[1], [&](Index x, Index top, Index end) {
            if (axis == 0 && x == index) {
                kernels::appendRun(runs, first + top, first + end);
            } else if (axis == 1 && top <= index && index < end) {
                kernels::appendRun(runs, first + x, first + x + 1);
            }
        });
    }
    return runs;
}

Slices Section::lifted(const Runs& runs) const {
    if (isOblique()) {
        return section::obliquelyLifted(*this, runs);
    }
    Slices slices;
    if (axis == 2) {
        setSlice(slices, index, runs);
        return slices;
    }
    std::map<Index, Runs> parts;
    kernels::forEachSpan(runs, size()[1], [&](Index z, Index from, Index to) {
        if (axis == 0) {
            kernels::appendRun(parts[z], index * volume[1] + from, index * volume[1] + to);
        }
        for (Index x = from; axis == 1 && x < to; ++x) {
            kernels::appendRun(parts[z], x * volume[1] + index, x * volume[1] + index + 1);
        }
    });
    for (auto& [z, part] : parts) {
        setSlice(slices, z, std::move(part));
    }
    return slices;
}

} // namespace voxcaliper
