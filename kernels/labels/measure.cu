#include "kernels/labels/measure.h"

#include "kernels/labels/tally.cuh"
#include "kernels/runtime/each_processor.h"

#include <bit>
#include <cmath>

namespace voxcaliper::kernels {

namespace {

using namespace tally;

struct ExtentRule {
    using Own = Record<4, 6>;

    static HOST_DEVICE void add(Own& own, Label /*unused*/, const Place& place, Index /*unused*/) {
        ++own.sums[3];
        for (int axis = 0; axis < 3; ++axis) {
            const auto at = static_cast<Word>(place[axis]);
            own.sums[axis] += at;
            own.highs[axis] = std::max(own.highs[axis], at);
            own.highs[axis + 3] = std::max(own.highs[axis + 3], ~at);
        }
    }
};

struct WeightedStep {
    Place step;
    std::int32_t weight;
    Index offset;
};

/// Adds up the weights of the steps that leave each object. It takes a few voxels of a strand at
/// once, which then share the work of reading a step and of checking it against the border.
template <class T, int Axis>
struct TallySurface {
    static constexpr int width = Axis == 0 ? 32 : 16;
    using Labels = std::array<T, width>;
    using Weights = std::array<std::int32_t, width>;

    const T* labels;
    Place size;
    const WeightedStep* steps;
    int count;
    /// Of all steps, with those that always leave.
    std::int32_t total;
    Word* sums;
    /// The voxels whose steps count.
    Place low;
    Place end;
    /// Of the longest steps.
    Place reach;

    HOST_DEVICE int stride() const { return Axis == 0 ? 1 : size[0]; }

    /// Calls `visit(j, label)` for the voxels from `i` on that lie in the image. The first is at
    /// `position` along the axis.
    template <class Visit>
    HOST_DEVICE void read(Index i, int position, Visit visit) const {
        if (position >= 0 && position + width <= size[Axis]) {
            const T* at = labels + i;
            for (int j = 0; j < width; ++j, at += stride()) {
                visit(j, *at);
            }
        } else if constexpr (Axis == 0) {
            const int last = std::min(int{width}, size[Axis] - position);
            for (int j = std::max(0, -position); j < last; ++j) {
                visit(j, labels[i + j]);
            }
        } else {
            // A fixed count keeps the GPU's arrays in registers.
            for (int j = 0; j < width; ++j) {
                if (position + j >= 0 && position + j < size[Axis]) {
                    visit(j, labels[i + Index{j} * stride()]);
                }
            }
        }
    }

    /// Where no step leaves the image. Several at once spare the CPU the wait for its last sums.
    HOST_DEVICE Weights stayingInside(const Labels own, Index i) const {
        constexpr int together = 6;
        Weights weights{};
        for (int first = 0; first < count; first += together) {
            const T* others[together];
            std::int32_t each[together];
            unrolled<together>([&](int k) {
                const WeightedStep& step = steps[std::min(first + k, count - 1)];
                others[k] = labels + i + step.offset;
                each[k] = first + k < count ? step.weight : 0;
            });
            for (int j = 0; j < width; ++j) {
                std::int32_t sum = 0;
                unrolled<together>(
                    [&](int k) { sum += each[k] & (others[k][j] == own[j] ? -1 : 0); });
                weights[j] += sum;
            }
        }
        return weights;
    }

    HOST_DEVICE Weights staying(const Labels& own, const Place& place, Index i) const {
        const auto isClear = [&](int axis, int length) {
            return place[axis] >= reach[axis] && place[axis] + length + reach[axis] <= size[axis];
        };
        if (Axis == 0 && isClear(0, width) && isClear(1, 1) && isClear(2, 1)) {
            return stayingInside(own, i);
        }
        Weights weights{};
        for (int k = 0; k < count; ++k) {
            const WeightedStep step = steps[k];
            const auto isInside = [&](int axis) {
                return static_cast<unsigned>(place[axis] + step.step[axis]) <
                       static_cast<unsigned>(size[axis]);
            };
            if (isInside(1 - Axis) && isInside(2)) {
                read(i + step.offset, place[Axis] + step.step[Axis],
                     [&](int j, T label) { weights[j] += label == own[j] ? step.weight : 0; });
            }
        }
        return weights;
    }

    /// Apart from background.
    static HOST_DEVICE bool holdsOnly(const Labels& own, T label) {
        T others = 0;
        for (int j = 0; j < width; ++j) {
            others |= own[j] != label ? own[j] : 0;
        }
        return others == 0;
    }

    HOST_DEVICE void operator()(Strand strand) const {
        T current = 0;
        Word sum = 0;
        Place place = strand.first;
        if (place[1 - Axis] < low[1 - Axis] || place[1 - Axis] >= end[1 - Axis] ||
            place[2] < low[2] || place[2] >= end[2]) {
            return;
        }
        for (int done = 0; done < strand.length; done += width, place[Axis] += width) {
            const Index i = strand.firstIndex + Index{done} * stride();
            Labels own{};
            T any = 0;
            read(i, place[Axis], [&](int j, T label) {
                own[j] = place[Axis] + j >= low[Axis] && place[Axis] + j < end[Axis] ? label : 0;
                any |= own[j];
            });
            if (any == 0) {
                continue;
            }
            const Weights weights = staying(own, place, i);
            const auto add = [&](T label, Index leaving) {
                if (label != current && current != 0) {
                    shared::add(sums[current], sum);
                    sum = 0;
                }
                current = label;
                sum += static_cast<Word>(leaving); // A negative one wraps around.
            };
            if (Axis == 0 && holdsOnly(own, any)) {
                Index leaving = 0;
                for (int j = 0; j < width; ++j) {
                    leaving += (total - weights[j]) & (own[j] != 0 ? -1 : 0);
                }
                add(any, leaving);
                continue;
            }
            unrolled<width>([&](int j) {
                if (own[j] != 0) {
                    add(own[j], total - weights[j]);
                }
            });
        }
        if (current != 0) {
            shared::add(sums[current], sum);
        }
    }
};

template <class T>
FOR_EACH_PROCESSOR void tallyRows(const TallySurface<T, 0> tally, Index begin, Index end) {
    const auto [width, height, depth] = tally.size;
    for (Index row = begin; row < end; ++row) {
        const int first = tally.low[0];
        tally({placeOf({first, row % height, row / height}), row * width + first, false, 1,
               tally.end[0] - first});
    }
}

template <class T, int Axis>
std::vector<Index> tallySurfaces(const Device& device, const LabelMap& map,
                                 const std::vector<WeightedStep>& steps, std::int32_t total,
                                 const VoxelBox& core) {

    const Buffer uploaded = device.upload(steps);
    const Buffer sums = device.zeroedBytes((map.count + Index{1}) * Index{sizeof(Word)});
    Place reach{};
    for (const WeightedStep& each : steps) {
        std::ranges::transform(reach, each.step, reach.begin(),
                               [](int a, int b) { return std::max(a, std::abs(b)); });
    }
    const TallySurface<T, Axis> tally{static_cast<const T*>(map.labels.data),
                                      placeOf(map.size),
                                      uploaded.data<WeightedStep>(),
                                      static_cast<int>(steps.size()),
                                      total,
                                      sums.data<Word>(),
                                      placeOf(core.low),
                                      placeOf(core.end),
                                      reach};
    const Index voxelsEach = 4 + std::ssize(steps) / 4;
    if constexpr (Axis == 0) {
        parallelFor(device, map.size[1] * map.size[2], map.size[0] * voxelsEach,
                    [&](Index begin, Index end) { tallyRows(tally, begin, end); });
    } else {
        forEachStrand(device, "measuring labels", map.size, 4 * tally.width, tally, voxelsEach);
    }
    return device.download<Index>(sums);
}

constexpr Word signBit = Word{1} << 63;

template <class T>
struct Typed : Measured {
    HOST_DEVICE T read(Index i) const { return static_cast<const T*>(pixels.data)[i]; }
};

double valueOfOrdered(Word ordered) {
    return std::bit_cast<double>((ordered & signBit) != 0 ? ordered & ~signBit : ~ordered);
}

/// Doubles as integers of the same order.
template <class T>
struct RangeRule : Typed<T> {
    using Own = Record<0, 2>;

    HOST_DEVICE void add(Own& own, Label /*unused*/, const Place& /*unused*/, double value) const {
        if (this->counts(value)) {
            const auto bits = std::bit_cast<Word>(value);
            const Word ordered = (bits & signBit) != 0 ? ~bits : bits | signBit;
            own.highs = {std::max(own.highs[0], ordered), std::max(own.highs[1], ~ordered)};
        }
    }
};

template <class T>
struct MomentRule : Typed<T> {
    /// The count, the sum, and the upper and lower halves of the squares.
    using Own = Record<4, 0>;

    const Levels* levels;

    HOST_DEVICE void add(Own& own, Label label, const Place& /*unused*/, double value) const {
        if (this->counts(value)) {
            const Word level = levels[label].of(value);
            ++own.sums[0];
            own.sums[1] += level;
            addProduct(&own.sums[2], level, level);
        }
    }
};

} // namespace

bool Extent::touchesBorder(const Size3& size) const {
    for (int axis = 0; axis < 3; ++axis) {
        if (voxels > 0 && size[axis] > 1 && (low[axis] == 0 || high[axis] == size[axis] - 1)) {
            return true;
        }
    }
    return false;
}

std::vector<Extent> extentsOf(const Device& device, const LabelMap& map) {
    std::vector<Extent> extents;
    extents.reserve(map.count + std::size_t{1});
    for (const auto& [sums, highs] : tallyLabels(device, map, ExtentRule())) {
        Extent& extent = extents.emplace_back();
        extent.voxels = static_cast<Index>(sums[3]);
        for (int axis = 0; axis < 3 && extent.voxels > 0; ++axis) {
            extent.centre[axis] = static_cast<double>(sums[axis]) / static_cast<double>(sums[3]);
            extent.high[axis] = static_cast<Index>(highs[axis]);
            extent.low[axis] = static_cast<Index>(~highs[axis + 3]);
        }
    }
    return extents;
}

SurfaceSums surfaceSumsOf(const Device& device, const LabelMap& map,
                          const std::vector<SurfaceStep>& steps, const VoxelBox& core) {
    double unit = 0;
    for (const SurfaceStep& each : steps) {
        unit += std::ldexp(std::abs(each.area), -30);
    }
    std::int32_t total = 0;
    std::vector<WeightedStep> weighted;
    for (const auto& [step, area] : steps) {
        const auto weight = static_cast<std::int32_t>(std::lround(area / unit));
        total += weight;
        // One that is longer than the image always leaves.
        const Place span = placeOf({std::abs(step[0]), std::abs(step[1]), std::abs(step[2])});
        if (std::ranges::equal(span, placeOf(map.size), std::less())) {
            weighted.push_back({placeOf(step), weight, linearIndex(map.size, step)});
        }
    }
    // A strand runs along y on the GPU, and along x on the CPU.
    const bool isMask = map.labels.type == PixelType::UInt8;
    const auto tally = device.isCuda()
                           ? (isMask ? tallySurfaces<std::uint8_t, 1> : tallySurfaces<Label, 1>)
                           : (isMask ? tallySurfaces<std::uint8_t, 0> : tallySurfaces<Label, 0>);
    return {unit, tally(device, map, weighted, total, core)};
}

std::vector<double> surfacesOf(const Device& device, const LabelMap& map,
                               const std::vector<SurfaceStep>& steps) {
    const auto [unit, sums] = surfaceSumsOf(device, map, steps, {{}, map.size});
    std::vector<double> surfaces;
    surfaces.reserve(sums.size());
    for (const Index sum : sums) {
        surfaces.push_back(unit * static_cast<double>(sum));
    }
    return surfaces;
}

std::vector<ValueRange> rangesOf(const Device& device, const LabelMap& map, const Pixels& pixels,
                                 bool skipsZeros) {
    std::vector<ValueRange> ranges(map.count + std::size_t{1});
    const auto records = visitPixels(pixels, [&]<class T>(const T*) {
        return tallyLabels(device, map, RangeRule<T>{{{pixels, skipsZeros}}});
    });
    // An untouched record reads as NaN.
    std::ranges::transform(records, ranges.begin(), [](const Record<0, 2>& own) {
        return ValueRange{valueOfOrdered(~own.highs[1]), valueOfOrdered(own.highs[0])};
    });
    return ranges;
}

std::vector<Spread> spreadsOf(const Device& device, const LabelMap& map, const Pixels& pixels,
                              bool skipsZeros) {
    const Measured values{pixels, skipsZeros};
    std::vector<Spread> spreads;
    std::vector<Levels> levels;
    for (const auto& [low, high] : rangesOf(device.share(0, 0.5), map, pixels, skipsZeros)) {
        spreads.push_back({NAN, NAN, low, high});
        levels.push_back(Levels::over(low, high));
    }
    const Buffer uploaded = device.upload(levels);
    const auto moments = visitPixels(pixels, [&]<class T>(const T*) {
        return tallyLabels(device.share(0.5, 1), map,
                           MomentRule<T>{{values}, uploaded.data<Levels>()});
    });
    for (std::size_t i = 0; i < spreads.size(); ++i) {
        const Word count = moments[i].sums[0];
        const Word sum = moments[i].sums[1];
        const auto n = static_cast<double>(count);
        const double scatter = scatterOf(&moments[i].sums[2], count, sum, sum);
        spreads[i].sum = levels[i].sumOf(sum, count);
        spreads[i].count = static_cast<Index>(count);
        spreads[i].mean = levels[i].low + static_cast<double>(sum) / n / levels[i].perUnit;
        spreads[i].deviation = std::sqrt(scatter / (n * (n - 1))) / levels[i].perUnit;
    }
    return spreads;
}

} // namespace voxcaliper::kernels
