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

void copyAsFloats(const Pixels& pixels, Index first, Index count, float* output) {
    visitPixels(pixels,
                [&]<class T>(const T* values) { std::copy_n(values + first, count, output); });
}

/// For lines that are contiguous in memory.
class RowFilter {
public:
    RowFilter(const AxisPass& pass, Index longest)
        : pass_(pass), padded_(longest + Index{2} * pass.radius), shifted_(2 * pass.radius + 1) {
        std::iota(shifted_.begin(), shifted_.end(), padded_.data());
    }

    /// Gives `count` of a row's values, from `first` on.
    void run(Index row, Index first, Index count, float* output) {
        const Index length = pass_.lines.length;
        const Index begin = std::max<Index>(first - pass_.radius, 0);
        const Index end = std::min(first + count + pass_.radius, length);
        float* copy = padded_.data() + (begin - (first - pass_.radius));
        copyAsFloats(pass_.input, row * length + begin, end - begin, copy);
        std::fill(padded_.data(), copy, copy[0]);
        std::fill_n(copy + (end - begin), first + count + pass_.radius - end,
                    copy[end - begin - 1]);
        filterRun(pass_, &shifted_[pass_.radius], count, output);
    }

private:
    AxisPass pass_;
    std::vector<float> padded_;
    std::vector<const float*> shifted_;
};

/// How the other lines are shared out.
struct Tiles {
    /// As many as keep the rows under the filter in the cache, since memory is quickest in long
    /// runs.
    Index columns;
    /// Of a line. Each tile reads a radius beyond both its ends.
    int length;
    Index across;
    Index along;

    explicit Tiles(const AxisPass& pass)
        : columns(
              std::min(pass.lines.columns, 64 * std::max<Index>(4, 600 / (2 * pass.radius + 1)))),
          length(std::min(pass.lines.length, std::max(256, 64 * pass.radius))),
          across(divideRoundingUp(pass.lines.columns, columns)),
          along(divideRoundingUp(pass.lines.length, length)) {}
};

void filterTiles(const AxisPass& pass, const AxisPass* alongRows, Index begin, Index end) {
    const Lines& lines = pass.lines;
    const Tiles tiles(pass);
    // Slices often lie a power of two apart and would share a few cache sets, so rows are copied
    // into a ring as they come under the filter.
    const int ringRows = std::min(lines.length, 2 * pass.radius + 1);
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
        for (int at = first; at < std::min(first + tiles.length, lines.length); ++at) {
            for (; loaded < std::min(lines.length, at + pass.radius + 1); ++loaded) {
                float* row = rows[loaded + pass.radius];
                if (rowFilter) {
                    rowFilter->run(group * lines.length + loaded, column, count, row);
                } else {
                    copyAsFloats(pass.input, lines.voxel(group, loaded, column), count, row);
                }
            }
            filterRun(pass, &rows[at + pass.radius], count,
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
