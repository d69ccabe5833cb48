#include "kernels/gaussian/axis_pass.h"
#include "kernels/runtime/parallel.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/gaussian/gaussian_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace voxcaliper::kernels::smoothing::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Lines filtered together: few enough that the rows under the filter stay in the cache.
constexpr Index stripColumns = 256;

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

/// For lines that are contiguous in memory.
void filterRows(const AxisPass& pass, Index begin, Index end) {
    const Index length = pass.lines.length;
    const Index radius = pass.radius;
    std::vector<float> padded(length + 2 * radius);
    std::vector<const float*> shifted(2 * radius + 1);
    for (Index k = 0; k <= 2 * radius; ++k) {
        shifted[k] = &padded[k];
    }
    for (Index row = begin; row < end; ++row) {
        const float* input = pass.input + row * length;
        std::fill_n(padded.begin(), radius, input[0]);
        std::copy_n(input, length, padded.begin() + radius);
        std::fill_n(padded.end() - radius, radius, input[length - 1]);
        filterRun(pass, &shifted[radius], length, pass.output + row * length);
    }
}

void filterStrips(const AxisPass& pass, Index begin, Index end) {
    const Lines& lines = pass.lines;
    const Index stripsPerGroup = divideRoundingUp(lines.columns, stripColumns);
    // Slices often lie a power of two apart and would share a few cache sets, so rows are copied
    // into a ring as they come under the filter.
    const int ringRows = std::min(lines.length, 2 * pass.radius + 1);
    constexpr Index ringStride = stripColumns + 16;
    std::vector<float> ring(ringRows * ringStride);
    std::vector<float*> rows(lines.length + 2 * pass.radius);
    for (int i = 0; i < std::ssize(rows); ++i) {
        rows[i] = &ring[std::clamp(i - pass.radius, 0, lines.length - 1) % ringRows * ringStride];
    }
    for (Index strip = begin; strip < end; ++strip) {
        const Index group = strip / stripsPerGroup;
        const Index column = strip % stripsPerGroup * stripColumns;
        const Index count = std::min(stripColumns, lines.columns - column);
        for (int at = 0, loaded = 0; at < lines.length; ++at) {
            for (; loaded < std::min(lines.length, at + pass.radius + 1); ++loaded) {
                std::copy_n(pass.input + lines.voxel(group, loaded, column), count,
                            rows[loaded + pass.radius]);
            }
            filterRun(pass, &rows[at + pass.radius], count,
                      pass.output + lines.voxel(group, at, column));
        }
    }
}

void passWithVectors(const Device& device, const AxisPass& pass) {
    const Lines& lines = pass.lines;
    if (lines.columns == 1) {
        parallelFor(device, lines.groups, lines.length,
                    [&](Index begin, Index end) { filterRows(pass, begin, end); });
    } else {
        parallelFor(device, divideRoundingUp(lines.columns, stripColumns) * lines.groups,
                    lines.length * stripColumns,
                    [&](Index begin, Index end) { filterStrips(pass, begin, end); });
    }
}

} // namespace
} // namespace voxcaliper::kernels::smoothing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxcaliper::kernels::smoothing {

HWY_EXPORT(passWithVectors);

void passOnCpu(const Device& device, const AxisPass& pass) {
    HWY_DYNAMIC_DISPATCH(passWithVectors)(device, pass);
}

} // namespace voxcaliper::kernels::smoothing
#endif
