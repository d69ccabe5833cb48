#include "kernels/filters/line_filter.h"
#include "kernels/runtime/each_processor.h"
#include "kernels/runtime/parallel.h"

#include <algorithm>

namespace voxcaliper::kernels::line_filters {

namespace {

constexpr Index sumsAtOnce = 32;

/// Some positions of some neighbouring lines. Its values are held by position, and then by column.
struct Tile {
    Index group;
    Index firstColumn;
    Index width;
    Index first;
    Index length;
};

/// It may read and write `sumsAtOnce` beyond the count.
FOR_EACH_PROCESSOR void sumTaps(const double* centres, Index count, Index stride,
                                const LineFilter& filter, double* sums) {
    const double sign = filter.isOdd ? -1 : 1;
    for (Index first = 0; first < count; first += sumsAtOnce) {
        const double* own = centres + first;
        std::array<double, sumsAtOnce> sum{};
        for (Index i = 0; i < sumsAtOnce; ++i) {
            sum[i] = own[i] * filter.taps[0];
        }
        for (Index k = std::ssize(filter.taps) - 1; k > 0; --k) {
            const double tap = filter.taps[k];
            for (Index i = 0; i < sumsAtOnce; ++i) {
                sum[i] += (own[i - k * stride] + sign * own[i + k * stride]) * tap;
            }
        }
        std::ranges::copy(sum, sums + first);
    }
}

template <class T>
void loadTile(const T* input, const Lines& lines, const Tile& tile, const LineFilter& filter,
              double* values) {
    const Index reach = std::ssize(filter.taps) - 1;
    const Index end = tile.first + tile.length + reach;
    for (Index at = tile.first - reach; at < end;) {
        const Index from = foldedInto(lines.length, at, filter.border);
        const bool areAdjacent = from == at && tile.width == lines.columns;
        const Index positions = areAdjacent ? std::min<Index>(end, lines.length) - at : 1;
        values = from < 0 ? std::fill_n(values, tile.width, filter.outside)
                          : std::copy_n(input + lines.voxel(tile.group, static_cast<int>(from),
                                                            tile.firstColumn),
                                        positions * tile.width, values);
        at += from < 0 ? 1 : positions;
    }
}

template <class T>
void storeTile(const double* sums, const Lines& lines, const Tile& tile, T* output) {
    const Index positions = tile.width == lines.columns ? tile.length : 1;
    for (Index at = 0; at < tile.length; at += positions) {
        std::transform(
            sums + at * tile.width, sums + (at + positions) * tile.width,
            output + lines.voxel(tile.group, static_cast<int>(tile.first + at), tile.firstColumn),
            [](double sum) { return storedAs<T>(sum); });
    }
}

} // namespace

void runOnCpu(const Device& device, const Pixels& input, const Lines& lines,
              const LineFilter& filter, PixelType type, void* output) {
    const Index reach = std::ssize(filter.taps) - 1;
    const Index width = std::min(lines.columns, Index{128});
    const Index length = std::min<Index>(lines.length, std::max(8192 / width, 4 * reach));
    const Size3 tiles{divideRoundingUp(lines.columns, width),
                      divideRoundingUp(lines.length, length), lines.groups};
    parallelFor(
        device, voxelCount(tiles), width * length * (1 + reach / 16), [&](Index begin, Index end) {
            std::vector<double> values(width * (length + 2 * reach) + sumsAtOnce);
            std::vector<double> sums(width * length + sumsAtOnce);
            for (Index i = begin; i < end; ++i) {
                const auto [across, along, group] = voxelAt(tiles, i);
                const Tile tile{group, across * width,
                                std::min(width, lines.columns - across * width), along * length,
                                std::min(length, lines.length - along * length)};
                visitPixels(input, [&](const auto* typed) {
                    loadTile(typed, lines, tile, filter, values.data());
                });
                sumTaps(values.data() + reach * tile.width, tile.length * tile.width, tile.width,
                        filter, sums.data());
                visitPixels(nullptr, type, [&]<class T>(const T*) {
                    storeTile(sums.data(), lines, tile, static_cast<T*>(output));
                });
            }
        });
}

} // namespace voxcaliper::kernels::line_filters
