#include "kernels/gaussian/axis_pass.h"
#include "kernels/runtime/parallel.h"

#include <algorithm>
#include <numeric>
#include <optional>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/gaussian/gaussian_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace voxcaliper::kernels::smoothing::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Filters `Vectors` vectors from `offset` on. `rows[k]` is the input k steps along the axis.
template <int Vectors, class Tag>
void filterVectors(Tag d, const AxisPass& pass, const float* const* rows, Index offset,
                   float* output) {
    const auto lanes = static_cast<Index>(hn::Lanes(d));
    hn::Vec<Tag> sums[Vectors];
    for (int v = 0; v < Vectors; ++v) {
        sums[v] = hn::Mul(hn::Set(d, pass.taps[0]), hn::LoadU(d, rows[0] + offset + v * lanes));
    }
    for (int k = 1; k <= pass.radius; ++k) {
        for (int v = 0; v < Vectors; ++v) {
            const auto pair = hn::Add(hn::LoadU(d, rows[-k] + offset + v * lanes),
                                      hn::LoadU(d, rows[k] + offset + v * lanes));
            sums[v] = hn::Add(sums[v], hn::Mul(hn::Set(d, pass.taps[k]), pair));
        }
    }
    for (int v = 0; v < Vectors; ++v) {
        hn::StoreU(sums[v], d, output + offset + v * lanes);
    }
}

void filterRun(const AxisPass& pass, const float* const* rows, Index count, float* output) {
    constexpr int unrolled = 4;
    const hn::ScalableTag<float> d;
    const auto lanes = static_cast<Index>(hn::Lanes(d));
    Index i = 0;
    for (; i + unrolled * lanes <= count; i += unrolled * lanes) {
        filterVectors<unrolled>(d, pass, rows, i, output);
    }
    for (; i + lanes <= count; i += lanes) {
        filterVectors<1>(d, pass, rows, i, output);
    }
    for (; i < count; ++i) {
        filterVectors<1>(hn::CappedTag<float, 1>(), pass, rows, i, output);
    }
}

/// Rows that are filtered together.
constexpr int rowsAtOnce = 4;

/// As `filterVectors` for consecutive rows, which share all but two of each tap's loads.
template <class Tag>
HWY_INLINE void filterColumn(Tag d, const AxisPass& pass, const float* const* rows, Index offset,
                             float* output) {
    hn::Vec<Tag> sums[rowsAtOnce];
    hn::Vec<Tag> before[rowsAtOnce];
    hn::Vec<Tag> after[rowsAtOnce];
    for (int r = 0; r < rowsAtOnce; ++r) {
        before[r] = after[r] = hn::LoadU(d, rows[r] + offset);
        sums[r] = hn::Mul(hn::Set(d, pass.taps[0]), before[r]);
    }
#pragma GCC unroll 4
    for (int k = 1; k <= pass.radius; ++k) {
        for (int r = 1; r < rowsAtOnce; ++r) {
            before[rowsAtOnce - r] = before[rowsAtOnce - r - 1];
            after[r - 1] = after[r];
        }
        before[0] = hn::LoadU(d, rows[-k] + offset);
        after[rowsAtOnce - 1] = hn::LoadU(d, rows[rowsAtOnce - 1 + k] + offset);
        for (int r = 0; r < rowsAtOnce; ++r) {
            sums[r] =
                hn::Add(sums[r], hn::Mul(hn::Set(d, pass.taps[k]), hn::Add(before[r], after[r])));
        }
    }
    for (int r = 0; r < rowsAtOnce; ++r) {
        hn::StoreU(sums[r], d, output + r * pass.lines.columns + offset);
    }
}

void filterRows(const AxisPass& shared, const float* const* rows, Index count, float* output) {
    const AxisPass pass = shared;
    const hn::ScalableTag<float> d;
    const auto lanes = static_cast<Index>(hn::Lanes(d));
    Index i = 0;
    for (; i + lanes <= count; i += lanes) {
        filterColumn(d, pass, rows, i, output);
    }
    for (; i < count; ++i) {
        filterColumn(hn::CappedTag<float, 1>(), pass, rows, i, output);
    }
}

/// As `filterRun` where the taps lie side by side, and reach no farther than a vector. A load from
/// each tap would cross a cache line, so AVX-512 shuffles neighbouring vectors instead. Returns how
/// many values it has given.
Index filterByShuffles(const AxisPass& pass, const float* input, Index count, float* output) {
    constexpr int unrolled = 4;
    const hn::ScalableTag<float> d;
    const hn::RebindToSigned<decltype(d)> di;
    const auto lanes = static_cast<Index>(hn::Lanes(d));
    if (HWY_TARGET > HWY_AVX3 || pass.radius > lanes) {
        return 0;
    }
    Index i = 0;
    for (; i + unrolled * lanes <= count; i += unrolled * lanes) {
        hn::Vec<decltype(d)> values[unrolled + 2];
        hn::Vec<decltype(d)> sums[unrolled];
        for (int v = 0; v < unrolled + 2; ++v) {
            values[v] = hn::LoadU(d, input + i + (v - 1) * lanes);
        }
        for (int v = 0; v < unrolled; ++v) {
            sums[v] = hn::Mul(hn::Set(d, pass.taps[0]), values[v + 1]);
        }
        auto before = hn::Iota(di, lanes);
        auto after = hn::Iota(di, 0);
        for (int k = 1; k <= pass.radius; ++k) {
            before -= hn::Set(di, 1);
            after += hn::Set(di, 1);
            for (int v = 0; v < unrolled; ++v) {
                const auto pair = hn::Add(hn::TwoTablesLookupLanes(d, values[v], values[v + 1],
                                                                   hn::IndicesFromVec(d, before)),
                                          hn::TwoTablesLookupLanes(d, values[v + 1], values[v + 2],
                                                                   hn::IndicesFromVec(d, after)));
                sums[v] = hn::Add(sums[v], hn::Mul(hn::Set(d, pass.taps[k]), pair));
            }
        }
        for (int v = 0; v < unrolled; ++v) {
            hn::StoreU(sums[v], d, output + i + v * lanes);
        }
    }
    return i;
}

void copyAsFloats(const Pixels& pixels, Index first, Index count, float* output) {
    visitPixels(pixels,
                [&]<class T>(const T* values) { std::copy_n(values + first, count, output); });
}

/// For lines that are contiguous in memory.
class RowFilter {
public:
    RowFilter(const AxisPass& pass, Index longest)
        : pass_(pass), margin_(16 * divideRoundingUp(std::max(pass.radius, 1), 16)),
          padded_(Device().allocate<float>(longest + 2 * margin_)), shifted_(2 * pass.radius + 1) {}

    /// Gives `count` of a row's values, from `first` on.
    void run(Index row, Index first, Index count, float* output) {
        const Index length = pass_.lines.length;
        const Index begin = std::max<Index>(first - margin_, 0);
        const Index end = std::min(first + count + margin_, length);
        float* values = padded_.data<float>() + margin_;
        float* copy = values + (begin - first);
        copyAsFloats(pass_.input, row * length + begin, end - begin, copy);
        std::fill(values - margin_, copy, copy[0]);
        std::fill(values + (end - first), values + count + margin_, values[end - first - 1]);
        const Index done = filterByShuffles(pass_, values, count, output);
        std::iota(shifted_.begin(), shifted_.end(), values + done - pass_.radius);
        filterRun(pass_, &shifted_[pass_.radius], count - done, output + done);
    }

private:
    AxisPass pass_;
    /// Whole vectors, so that the row itself is aligned.
    Index margin_;
    Buffer padded_;
    std::vector<const float*> shifted_;
};

/// How the other lines are shared out.
struct Tiles {
    /// As many as keep the rows under the filter in the cache, since memory is quickest in long
    /// runs.
    Index columns;
    Index across;
    /// Of a line. Each tile reads a radius beyond both its ends.
    int length;
    Index along;

    explicit Tiles(const AxisPass& pass)
        : columns(
              std::min(pass.lines.columns, 64 * std::max<Index>(4, 600 / (2 * pass.radius + 1)))),
          across(divideRoundingUp(pass.lines.columns, columns)), length(lengthFor(pass, across)),
          along(divideRoundingUp(pass.lines.length, length)) {}

    /// Shorter where that gives each thread as many tiles as the others.
    static int lengthFor(const AxisPass& pass, Index across) {
        const Index usual = divideRoundingUp(pass.lines.length, std::max(256, 64 * pass.radius));
        const Index others = across * pass.lines.groups;
        const Index threads = threadCount();
        const Index even =
            divideRoundingUp(threads * divideRoundingUp(usual * others, threads), others);
        return static_cast<int>(std::min<Index>(
            pass.lines.length,
            std::max<Index>(divideRoundingUp(pass.lines.length, even), 8 * pass.radius + 16)));
    }
};

void filterTiles(const AxisPass& pass, const AxisPass* alongRows, Index begin, Index end) {
    const Lines& lines = pass.lines;
    const Tiles tiles(pass);
    // Slices often lie a power of two apart and would share a few cache sets, so rows are copied
    // into a ring as they come under the filter.
    const int ringRows = std::min(lines.length, 2 * pass.radius + rowsAtOnce);
    const Index ringStride = 16 * (divideRoundingUp(tiles.columns, 16) | 1);
    const Buffer ring = Device().allocate<float>(ringRows * ringStride);
    std::vector<float*> rows(lines.length + 2 * pass.radius);
    for (int i = 0; i < std::ssize(rows); ++i) {
        rows[i] = ring.data<float>() +
                  std::clamp(i - pass.radius, 0, lines.length - 1) % ringRows * ringStride;
    }
    std::optional<RowFilter> rowFilter;
    if (alongRows != nullptr) {
        rowFilter.emplace(*alongRows, tiles.columns);
    }
    for (Index tile = begin; tile < end; ++tile) {
        const Index group = tile / tiles.along / tiles.across;
        const Index column = tile / tiles.along % tiles.across * tiles.columns;
        const Index count = std::min(tiles.columns, lines.columns - column);
        const auto first = static_cast<int>(tile % tiles.along) * tiles.length;
        int loaded = std::max(first - pass.radius, 0);
        const int last = std::min(first + tiles.length, lines.length);
        for (int at = first, step = 0; at < last; at += step) {
            step = last - at >= rowsAtOnce ? rowsAtOnce : 1;
            for (; loaded < std::min(lines.length, at + pass.radius + step); ++loaded) {
                float* row = rows[loaded + pass.radius];
                if (rowFilter) {
                    rowFilter->run(group * lines.length + loaded, column, count, row);
                } else {
                    copyAsFloats(pass.input, lines.voxel(group, loaded, column), count, row);
                }
            }
            (step == 1 ? filterRun : filterRows)(pass, &rows[at + pass.radius], count,
                                                 pass.output + lines.voxel(group, at, column));
        }
    }
}

void passWithVectors(const Device& device, const AxisPass& pass, const AxisPass* alongRows) {
    const Lines& lines = pass.lines;
    if (lines.columns == 1) {
        parallelFor(device, lines.groups, lines.length, [&](Index begin, Index end) {
            RowFilter filter(pass, lines.length);
            for (Index row = begin; row < end; ++row) {
                filter.run(row, 0, lines.length, pass.output + row * lines.length);
            }
        });
        return;
    }
    const Tiles tiles(pass);
    parallelFor(device, tiles.across * tiles.along * lines.groups, tiles.length * tiles.columns,
                [&](Index begin, Index end) { filterTiles(pass, alongRows, begin, end); });
}

} // namespace
} // namespace voxcaliper::kernels::smoothing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxcaliper::kernels::smoothing {

HWY_EXPORT(passWithVectors);

void passOnCpu(const Device& device, const AxisPass& pass, const AxisPass* alongRows) {
    HWY_DYNAMIC_DISPATCH(passWithVectors)(device, pass, alongRows);
}

} // namespace voxcaliper::kernels::smoothing
#endif
