#include "kernels/registration/matching.h"

#include "kernels/runtime/portable_math.h"
#include "kernels/runtime/voxel_loops.cuh"

#ifndef __CUDA_ARCH__
#include <emmintrin.h>
#endif

namespace voxcaliper::kernels {

namespace matching {
namespace {

constexpr const char* activity = "matching images";
constexpr int reach = BlockMatches::reach;
/// The shifts along an axis.
constexpr int span = 2 * reach + 1;

/// Adds up absolute differences.
struct Differences {
#ifdef __CUDA_ARCH__
    unsigned sum = 0;

    __device__ void add(const Descriptor& a, const Descriptor& b) {
        const auto first = reinterpret_cast<const uint4&>(a);
        const auto second = reinterpret_cast<const uint4&>(b);
        sum +=
            __vsadu4(first.x, second.x) + __vsadu4(first.y, second.y) + __vsadu4(first.z, second.z);
    }
    __device__ unsigned total() const { return sum; }
#else
    __m128i sums{};

    void add(const Descriptor& a, const Descriptor& b) {
        sums +=
            _mm_sad_epu8(reinterpret_cast<const __m128i&>(a), reinterpret_cast<const __m128i&>(b));
    }
    unsigned total() const { return static_cast<unsigned>(sums[0] + sums[1]); }
#endif
};

/// Takes one row of shifts of one block.
struct SumCosts {
    Described fixed;
    Described moving;
    Place blockSize;
    int rows;
    std::uint32_t* costs;

    HOST_DEVICE void operator()(const Place& job, Index i) const {
        const Place size = placeOf(fixed.size);
        const int row = job[0] % rows;
        const Place low{job[0] / rows * blockSize[0], job[1] * blockSize[1], job[2] * blockSize[2]};
        const auto endOf = [&](int axis) {
            return std::min(low[axis] + blockSize[axis], size[axis]);
        };
        // Near the border a shift is cut short both ways, so that it favours neither.
        const auto shifted = [&](int at, int step, int axis) {
            const int room = std::min(at, size[axis] - 1 - at);
            return at + std::min(std::max(step - reach, -room), room);
        };
        const bool isInner = low[0] >= reach && endOf(0) + reach <= size[0];
        std::array<Differences, span> sums{};
        for (int z = low[2]; z < endOf(2); ++z) {
            for (int y = low[1]; y < endOf(1); ++y) {
                const Index own = linearIndex(fixed.size, {0, y, z});
                const Descriptor* other =
                    moving.descriptors + linearIndex(fixed.size, {0, shifted(y, row % span, 1),
                                                                  shifted(z, row / span, 2)});
                for (int x = low[0]; x < endOf(0); ++x) {
                    if ((fixed.counts[own + x] & moving.counts[own + x]) == 0) {
                        continue;
                    }
                    const Descriptor& mine = fixed.descriptors[own + x];
                    if (isInner) {
                        unrolled<span>([&](auto k) { sums[k].add(mine, other[x + k - reach]); });
                    } else {
                        unrolled<span>([&](auto k) { sums[k].add(mine, other[shifted(x, k, 0)]); });
                    }
                }
            }
        }
        unrolled<span>([&](auto k) { costs[i * span + k] = sums[k].total(); });
    }
};

/// Gives each block twice its own costs, and once those of its two neighbours along an axis.
struct Pool {
    const std::uint32_t* costs;
    Index apart;
    int length;
    std::uint32_t* pooled;

    template <int Most>
    HOST_DEVICE void run(const Place& first, Index index, int count) const {
        const std::uint32_t* __restrict own = costs + index;
        std::uint32_t* __restrict output = pooled + index;
        const Index before = first[1] > 0 ? -apart : 0;
        const Index after = first[1] + 1 < length ? apart : 0;
        for (int k = 0; k < count; ++k) {
            output[k] = 2 * own[k] + own[k + before] + own[k + after];
        }
    }
};

struct WeighCosts {
    const std::uint32_t* costs;
    int shifts;
    /// A cost that is greater by this makes a shift of a flat block less likely by a factor of e.
    float noise;
    float* likelihoods;

    HOST_DEVICE void operator()(Index block) const {
        const std::uint32_t* __restrict own = costs + block * shifts;
        float* __restrict output = likelihoods + block * shifts;
        std::uint32_t least = own[0];
        Index sum = 0;
        for (int k = 0; k < shifts; ++k) {
            least = std::min(least, own[k]);
            sum += own[k];
        }
        // Too sharp a peak would hide where it lies between the whole shifts.
        const float perCost =
            1 / (noise + 0.25F * (static_cast<float>(sum) / static_cast<float>(shifts) -
                                  static_cast<float>(least)));
        for (int k = 0; k < shifts; ++k) {
            // No shift is ruled out, since the block may have no partner at all.
            output[k] = portable::exp(
                -std::min(perCost * static_cast<float>(static_cast<int>(own[k] - least)), 30.0F));
        }
    }
};

/// Of weights along one axis.
struct Marginal {
    std::array<float, span> weights{};

    /// The mean shift, and its variance.
    HOST_DEVICE std::array<float, 2> moments() const {
        float sum = 0;
        float first = 0;
        float second = 0;
        unrolled<span>([&](auto k) {
            const auto shift = static_cast<float>(k - reach);
            sum += weights[k];
            first += weights[k] * shift;
            second += weights[k] * shift * shift;
        });
        const float mean = first / sum;
        return {mean, second / sum - mean * mean};
    }
};

template <int Axes>
struct FindPull {
    static constexpr int slices = Axes == 3 ? span : 1;

    const float* likelihoods;
    std::array<const float*, 3> expected;
    float variance;
    Pull* pulls;

    HOST_DEVICE void operator()(Index block) const {
        std::array<Marginal, 3> prior{};
        prior[2].weights[0] = 1;
        unrolled<Axes>([&](auto axis) {
            const float centre =
                std::min(std::max(expected[axis][block], -1.0F * reach), 1.0F * reach);
            unrolled<span>([&](auto k) {
                const float gap = static_cast<float>(k - reach) - centre;
                prior[axis].weights[k] = portable::exp(-gap * gap / (2 * variance));
            });
        });
        std::array<Marginal, 3> posterior{};
        const float* own = likelihoods + block * slices * span * span;
        unrolled<slices * span>([&](auto row) {
            const float ofRow = prior[2].weights[row / span] * prior[1].weights[row % span];
            float sum = 0;
            unrolled<span>([&](auto x) {
                const float weight = own[row * span + x] * ofRow * prior[0].weights[x];
                posterior[0].weights[x] += weight;
                sum += weight;
            });
            posterior[1].weights[row % span] += sum;
            posterior[2].weights[row / span] += sum;
        });
        // Newton's step on the evidence, whose curvature shows in how much the variance shrinks.
        Pull pull{};
        float shrinking = 0;
        float length = 0;
        unrolled<Axes>([&](auto axis) {
            const std::array<float, 2> before = prior[axis].moments();
            const std::array<float, 2> after = posterior[axis].moments();
            pull.step[axis] = after[0] - before[0];
            shrinking += (before[1] - after[1]) / variance;
            length = std::max(length, std::abs(pull.step[axis]));
        });
        pull.weight = std::min(std::max({shrinking, length, 1e-4F}), 1.0F);
        unrolled<Axes>([&](auto axis) { pull.step[axis] /= pull.weight; });
        pulls[block] = pull;
    }
};

using Centred = std::array<std::int16_t, Descriptor::count>;

struct Centre {
    Described image;
    Centred* output;

    HOST_DEVICE void operator()(Index i) const {
        const Descriptor own = image.descriptors[i];
        int sum = 0;
        unrolled<Descriptor::count>([&](auto k) { sum += own.values[k]; });
        unrolled<Descriptor::count>([&](auto k) {
            output[i][k] = static_cast<std::int16_t>(image.counts[i] *
                                                     (own.values[k] - sum / Descriptor::count));
        });
    }
};

/// Takes one shift, for every so many rows.
struct Correlate {
    const std::int16_t* fixed;
    Place fixedSize;
    const std::int16_t* moving;
    Place movingSize;
    Place first;
    Size3 shifts;
    int parts;
    Index* sums;

    HOST_DEVICE void operator()(Index job) const {
        // So many products cannot overflow an int.
        constexpr int mostProducts = 1 << 15;
        const Voxel number = voxelAt(shifts, job / parts);
        Place low{};
        Place count{};
        Place shift{};
        unrolled<3>([&](auto axis) {
            shift[axis] = first[axis] + static_cast<int>(number[axis]);
            low[axis] = std::max(0, -shift[axis]);
            count[axis] =
                std::max(std::min(fixedSize[axis], movingSize[axis] - shift[axis]) - low[axis], 0);
        });
        const auto indexIn = [](const Place& size, int x, int y, int z) {
            return ((Index{z} * size[1] + y) * size[0] + x) * Descriptor::count;
        };
        const int products = count[0] * Descriptor::count;
        Index sum = 0;
        for (auto row = static_cast<int>(job % parts); row < count[1] * count[2]; row += parts) {
            const int y = low[1] + row % count[1];
            const int z = low[2] + row / count[1];
            const std::int16_t* own = fixed + indexIn(fixedSize, low[0], y, z);
            const std::int16_t* other =
                moving + indexIn(movingSize, low[0] + shift[0], y + shift[1], z + shift[2]);
            for (int begin = 0; begin < products; begin += mostProducts) {
                int part = 0;
                for (int k = begin; k < std::min(products, begin + mostProducts); ++k) {
                    part += own[k] * other[k];
                }
                sum += part;
            }
        }
        sums[job] = sum;
    }
};

Buffer centred(const Device& device, const Described& image) {
    Buffer values = device.allocate<Centred>(voxelCount(image.size));
    forEach(device, activity, voxelCount(image.size), Centre{image, values.data<Centred>()}, 4);
    return values;
}

} // namespace
} // namespace matching

std::vector<Index> correlate(const Device& device, const Described& fixed, const Described& moving,
                             const Place& first, const Size3& shifts) {
    using namespace matching;
    const Index count = voxelCount(shifts);
    // Few shifts are too little work for all threads.
    const auto parts = static_cast<int>(std::clamp<Index>(
        (device.isCuda() ? 1 << 16 : 1 << 6) / count, 1, fixed.size[1] * fixed.size[2]));
    const std::array values{centred(device, fixed), centred(device, moving)};
    const Buffer sums = device.allocate<Index>(count * parts);
    forEach(device, activity, count * parts,
            Correlate{values[0].data<std::int16_t>(), placeOf(fixed.size),
                      values[1].data<std::int16_t>(), placeOf(moving.size), first, shifts, parts,
                      sums.data<Index>()},
            std::min(voxelCount(fixed.size), voxelCount(moving.size)) / parts + 1);
    std::vector<Index> totals(count);
    for (Index job = 0; const Index sum : device.download<Index>(sums)) {
        totals[job++ / parts] += sum;
    }
    return totals;
}

BlockMatches::BlockMatches(const Device& device, const Described& fixed, const Described& moving,
                           const Place& blockSize, bool pools)
    : size_(fixed.size), isVolume_(fixed.size[2] > 1) {
    using namespace matching;
    std::ranges::transform(size_, blockSize, size_.begin(), divideRoundingUp);
    const int rows = isVolume_ ? span * span : span;
    const int shifts = rows * span;
    const Index count = voxelCount(size_) * shifts;
    float voxels = static_cast<float>(blockSize[0] * blockSize[1] * blockSize[2]);
    Buffer costs = device.allocate<std::uint32_t>(count);
    forEachVoxel(device, activity, {size_[0] * rows, size_[1], size_[2]},
                 SumCosts{fixed, moving, blockSize, rows, costs.data<std::uint32_t>()},
                 span * static_cast<Index>(voxels));
    Buffer spare = device.allocate<std::uint32_t>(count);
    for (int axis = 0; pools && axis < (isVolume_ ? 3 : 2); ++axis) {
        const Lines lines = linesAlong(size_, axis);
        forEachStretch(device, activity, {lines.columns * shifts, lines.length, lines.groups},
                       Pool{costs.data<std::uint32_t>(), lines.columns * shifts, lines.length,
                            spare.data<std::uint32_t>()});
        std::swap(costs, spare);
        voxels *= 4;
    }
    const float noise = (pools ? 40.0F : 20.0F) * voxels;
    likelihoods_ = spare;
    forEach(device, activity, voxelCount(size_),
            WeighCosts{costs.data<std::uint32_t>(), shifts, noise, likelihoods_.data<float>()},
            4 * Index{shifts});
}

void BlockMatches::pulls(const Device& device, const std::array<const float*, 3>& expected,
                         float spread, Pull* output) const {
    using namespace matching;
    const auto* values = likelihoods_.data<float>();
    if (isVolume_) {
        forEach(device, activity, voxelCount(size_),
                FindPull<3>{values, expected, spread * spread, output}, 128);
    } else {
        forEach(device, activity, voxelCount(size_),
                FindPull<2>{values, expected, spread * spread, output}, 32);
    }
}

} // namespace voxcaliper::kernels
