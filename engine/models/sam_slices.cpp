#include "engine/annotations/annotation.h"
#include "engine/annotations/dense.h"
#include "engine/models/sam.h"
#include "engine/models/section_values.h"
#include "kernels/distance/distance.h"

namespace voxcaliper {

namespace sam_slices {
namespace {

/// With room for the object to widen by this share of its sides.
std::array<kernels::Point, 2> boxAround(const Runs& mask, const Size3& size, double room) {
    const std::array<Index, 4> box = kernels::boxOf(mask, size[1]);
    std::array<kernels::Point, 2> corners{};
    for (int axis = 0; axis < 2; ++axis) {
        const auto low = static_cast<double>(box.at(axis));
        const auto length = static_cast<double>(box.at(axis + 2));
        corners[0][axis] = std::max(low - 1 - room * length, 0.0);
        corners[1][axis] =
            std::min(low + length + room * length, static_cast<double>(size[axis] - 1));
    }
    return corners;
}

/// The first channel of a section, within its window.
struct SliceValues {
    Size3 size;
    std::vector<float> values;

    SliceValues(const ShownImage& shown, const Section& section)
        : size(section.size()), values(windowedValues(shown, 0, section)) {}

    double meanIn(const Runs& mask) const {
        double sum = 0;
        kernels::forEachSpan(mask, size[1], [&](Index x, Index top, Index end) {
            for (Index y = top; y < end; ++y) {
                sum += values[y * size[0] + x];
            }
        });
        return sum / static_cast<double>(kernels::areaOf(mask));
    }

    /// The part of the mask whose values lie in the range.
    Runs within(const Runs& mask, const ValueRange& range) const {
        return sliceOf(voxelsWhere(slicesOf(mask), size, {},
                                   [&](const Voxel& at) {
                                       const float value = values[linearIndex(size, at)];
                                       return value >= range.low && value <= range.high;
                                   }),
                       0);
    }
};

/// Empty where the object has ended. A box gets a mask whatever it holds, so that is where the
/// object's values end.
Runs nextMask(const Sam& sam, const SamEncoding& encoding, const SliceValues& slice,
              const Runs& last, const ValueRange& own, const Device& cpu) {
    constexpr double leastOverlap = 0.35;
    constexpr double goodOverlap = 0.8;
    const Runs expected = slice.within(last, own);
    if (kernels::areaOf(expected) < kernels::areaOf(last) / 8 + 1) {
        return {};
    }
    const SamPrompt::Click click{deepestIn(expected, slice.size)};
    const auto box = boxAround(last, slice.size, 0.04);
    Runs best;
    double most = leastOverlap;
    for (const SamPrompt& prompt : {SamPrompt{{}, box}, {{click}, box}, {{click}}}) {
        for (const Runs& mask : sam.decode(encoding, prompt, cpu)) {
            const double mean = slice.meanIn(mask);
            if (const double overlap = kernels::overlapOf(mask, expected);
                most < goodOverlap && overlap > most && mean >= own.low && mean <= own.high) {
                best = mask;
                most = overlap;
            }
        }
        if (most >= goodOverlap) {
            break;
        }
    }
    return best;
}

} // namespace
} // namespace sam_slices

kernels::Point deepestIn(const Runs& mask, const Size3& size) {
    const VoxelBox box{{-1, -1, 0}, {size[0] + 1, size[1] + 1, 1}};
    const std::vector<std::uint8_t> dense = denseOf(slicesOf(mask), size, box);
    std::vector<float> depths(dense.size());
    kernels::distanceTransform({}, dense.data(), box.size(), {1, 1, 1}, {}, {depths.data()});
    const Vec3 at = asPoint(voxelAt(box.size(), std::ranges::max_element(depths) - depths.begin()));
    return {at[0] - 1, at[1] - 1};
}

Slices followedThroughSlices(const Sam& sam, const ShownImage& shown, const Section& start,
                             const Runs& mask, const Device& cpu) {
    using namespace sam_slices;
    Slices all = start.lifted(mask);
    if (mask.empty()) {
        return all;
    }
    const Size3 size = start.size();
    const auto [low, high] = boxAround(mask, size, 0.25);
    const Runs around = kernels::combineRuns(
        kernels::rasterize({kernels::ringAround(low[0], low[1], high[0], high[1])}, size), mask,
        kernels::Combination::Difference);
    const SliceValues first(shown, start);
    const double inside = first.meanIn(mask);
    const double leeway = std::fmax(std::abs(inside - first.meanIn(around)) / 2, 0.1);
    double slicesDone = 0;
    for (const Index step : {1, -1}) {
        Section section = start;
        section.index += step;
        for (Runs last = mask; section.cutsVolume(); section.index += step, ++slicesDone) {
            // How many there will be is not known.
            const double done = slicesDone / (slicesDone + 10);
            const Device part = cpu.share(done, done);
            last = nextMask(sam, sam.encode(shown, section, part), {shown, section}, last,
                            {inside - leeway, inside + leeway}, part);
            if (last.empty()) {
                break;
            }
            all = combined(std::move(all), section.lifted(last), kernels::Combination::Union);
        }
    }
    return all;
}

} // namespace voxcaliper
