#include "kernels/filters/median_network.h"
#include "kernels/runtime/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/filters/median_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace voxcaliper::kernels::medians::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <int Room>
constexpr auto networkOf = fixedNetwork<Room>();

template <class Vector>
HWY_INLINE void exchange(Vector& low, Vector& high) {
    const Vector lower = hn::Min(low, high);
    high = hn::Max(low, high);
    low = lower;
}

/// It reads and writes whole vectors. The network is spelled out, so that it works in registers.
template <class T, int Room, std::size_t... Places, std::size_t... Steps>
HWY_INLINE void runNetwork(const T* row, const Index* offsets, Index width, T* output,
                           std::index_sequence<Places...> /*unused*/,
                           std::index_sequence<Steps...> /*unused*/) {
    const hn::ScalableTag<T> d;
    const std::array<const T*, Room> starts{row + offsets[Places]...};
    for (Index x = 0; x < width; x += hn::Lanes(d)) {
        hn::Vec<decltype(d)> values[]{hn::LoadU(d, starts[Places] + x)...};
        (exchange(values[networkOf<Room>[Steps].low], values[networkOf<Room>[Steps].high]), ...);
        hn::StoreU(values[Room / 2], d, output + x);
    }
}

template <class T, int Room>
void takeRow(const T* row, const Index* offsets, Index width, T* output) {
    runNetwork<T, Room>(row, offsets, width, output, std::make_index_sequence<Room>(),
                        std::make_index_sequence<networkOf<Room>.size()>());
}

/// Some rows of a slice with all that they reach, the border repeated outwards. Two more planes
/// hold the highest and the lowest value, for the places of a network that the window leaves spare.
template <class T>
class Tile {
public:
    static constexpr Index slack = HWY_MAX_BYTES / sizeof(T);

    Tile(const Size3& size, const std::vector<Place>& steps, Index rows) : size_(size) {
        for (const Place& step : steps) {
            std::ranges::transform(step, reach_, reach_.begin(), [](int own, Index most) {
                return std::max<Index>(most, std::abs(own));
            });
        }
        padded_ = {size[0] + 2 * reach_[0] + slack, rows + 2 * reach_[1], 2 * reach_[2] + 1};
        for (const Place& step : steps) {
            offsets_.push_back(linearIndex(
                padded_, {reach_[0] + step[0], reach_[1] + step[1], reach_[2] + step[2]}));
        }
        using Limits = std::numeric_limits<T>;
        const Index first = voxelCount(padded_);
        const Index plane = padded_[0] * rows;
        values_.resize(first + plane, Limits::has_infinity ? Limits::infinity() : Limits::max());
        values_.resize(first + 2 * plane, Limits::has_infinity ? static_cast<T>(-Limits::infinity())
                                                               : Limits::lowest());
        while (offsets_.size() < 27) {
            offsets_.push_back(first + (offsets_.size() % 2 == 0 ? 0 : plane));
        }
    }

    void load(const T* input, Index firstRow, Index rows, Index slice) {
        for (Index z = 0; z < padded_[2]; ++z) {
            for (Index y = 0; y < rows + 2 * reach_[1]; ++y) {
                const T* from =
                    input +
                    linearIndex(size_,
                                {0, std::clamp(firstRow + y - reach_[1], Index{0}, size_[1] - 1),
                                 std::clamp(slice + z - reach_[2], Index{0}, size_[2] - 1)});
                T* to = &values_[linearIndex(padded_, {reach_[0], y, z})];
                if constexpr (std::is_integral_v<T>) {
                    std::copy_n(from, size_[0], to);
                } else {
                    std::transform(from, from + size_[0], to,
                                   [](float value) { return orderable(value); });
                }
                std::fill_n(to - reach_[0], reach_[0], to[0]);
                std::fill_n(to + size_[0], reach_[0], to[size_[0] - 1]);
            }
        }
    }

    const T* row(Index y) const { return &values_[y * padded_[0]]; }
    const Index* offsets() const { return offsets_.data(); }

private:
    Size3 size_;
    Size3 reach_{};
    Size3 padded_{};
    std::vector<Index> offsets_;
    std::vector<T> values_;
};

template <class T>
void takeTiles(const Device& device, const T* input, const Size3& size,
               const std::vector<Place>& steps, T* output) {
    const std::size_t count = steps.size();
    const auto take = count <= 9    ? takeRow<T, 9>
                      : count <= 13 ? takeRow<T, 13>
                      : count <= 21 ? takeRow<T, 21>
                      : count <= 25 ? takeRow<T, 25>
                                    : takeRow<T, 27>;
    const Index rows = std::min(size[1], Index{16});
    const Index tiles = divideRoundingUp(size[1], rows);
    parallelFor(device, tiles * size[2], divideRoundingUp(size[0] * rows, 16),
                [&](Index begin, Index end) {
                    Tile<T> tile(size, steps, rows);
                    std::vector<T> medians(size[0] + Tile<T>::slack);
                    for (Index i = begin; i < end; ++i) {
                        const Index first = i % tiles * rows;
                        const Index own = std::min(rows, size[1] - first);
                        tile.load(input, first, own, i / tiles);
                        for (Index y = 0; y < own; ++y) {
                            take(tile.row(y), tile.offsets(), size[0], medians.data());
                            std::copy_n(medians.data(), size[0],
                                        output + linearIndex(size, {0, first + y, i / tiles}));
                        }
                    }
                });
}

void takeAll(const Device& device, const Pixels& input, const Size3& size,
             const std::vector<Place>& steps, void* output) {
    visitPixels(input, [&]<class T>(const T* values) {
        if constexpr (sizeof(T) <= 2 || std::is_same_v<T, float>) {
            takeTiles(device, values, size, steps, static_cast<T*>(output));
        }
    });
}

} // namespace
} // namespace voxcaliper::kernels::medians::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxcaliper::kernels::medians {

HWY_EXPORT(takeAll);

bool suitVectors(PixelType type, const std::vector<Place>& steps) {
    const auto isNear = [](const Place& step) {
        return std::abs(step[0]) + std::abs(step[1]) + std::abs(step[2]) <= 13;
    };
    return (bytesPerPixel(type) <= 2 || type == PixelType::Float32) && !steps.empty() &&
           steps.size() <= 27 && std::ranges::all_of(steps, isNear);
}

void runInVectors(const Device& device, const Pixels& input, const Size3& size,
                  const std::vector<Place>& steps, void* output) {
    HWY_DYNAMIC_DISPATCH(takeAll)(device, input, size, steps, output);
}

} // namespace voxcaliper::kernels::medians
#endif
