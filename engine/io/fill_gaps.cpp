#include "engine/io/fill_gaps.h"

#include <cmath>
#include <span>

namespace voxcaliper::io {

namespace {

/// Whether it is patches of one value each, on a background of zero.
template <class T>
bool isFlatOnZero(std::span<const T> slice) {
    constexpr double mostShareOfSteps = 0.2;
    double inside = 0;
    double steps = 0;
    for (std::size_t i = 1; i < slice.size(); ++i) {
        const bool isInside = slice[i - 1] != 0 && slice[i] != 0;
        inside += isInside ? 1 : 0;
        steps += isInside && slice[i - 1] != slice[i] ? 1 : 0;
    }
    return std::ranges::count(slice, 0) > 0 && steps <= mostShareOfSteps * inside;
}

template <class T>
void fillGap(const std::vector<Buffer>& volumes, Index count, Index below, Index above,
             bool areLabels) {
    const auto sliceOf = [&](const Buffer& volume, Index z) {
        return std::span(volume.data<T>() + z * count, count);
    };
    const bool takesNearest = areLabels || std::ranges::all_of(volumes, [&](const Buffer& volume) {
                                  return isFlatOnZero<T>(sliceOf(volume, below)) &&
                                         isFlatOnZero<T>(sliceOf(volume, above));
                              });
    for (Index z = below + 1; z < above; ++z) {
        const double share = static_cast<double>(z - below) / static_cast<double>(above - below);
        const auto between = [&](T low, T high) {
            const double blend =
                std::lerp(static_cast<double>(low), static_cast<double>(high), share);
            const auto blended = static_cast<T>(std::is_integral_v<T> ? std::round(blend) : blend);
            return !takesNearest ? blended : share <= 0.5 ? low : high;
        };
        for (const Buffer& volume : volumes) {
            std::ranges::transform(sliceOf(volume, below), sliceOf(volume, above),
                                   sliceOf(volume, z).begin(), between);
        }
    }
}

} // namespace

void fillGaps(const std::vector<Buffer>& volumes, PixelType type, const Size3& size,
              const std::vector<Index>& places, bool areLabels, const Device& device) {
    for (std::size_t i = 1; i < places.size(); ++i) {
        if (places[i] > places[i - 1] + 1) {
            device.checkpoint(1);
            visitPixels(nullptr, type, [&]<class T>(const T*) {
                fillGap<T>(volumes, size[0] * size[1], places[i - 1], places[i], areLabels);
            });
        }
    }
}

} // namespace voxcaliper::io
