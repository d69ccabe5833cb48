#include "kernels/runtime/ranked_bits.h"

#include "kernels/runtime/launch.cuh"

#include <cub/device/device_scan.cuh>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <numeric>

namespace voxcaliper {

namespace {

/// One word more than there are, so that the sums end in the total.
struct BitsOfWord {
    const std::uint32_t* words;
    Index count;

    HOST_DEVICE std::uint32_t operator()(Index i) const {
        return i < count ? countBits(words[i]) : 0;
    }
};

} // namespace

RankedBits::RankedBits(const Device& device, Buffer words)
    : device_(device), words_(std::move(words)) {
    const Index count = words_.bytes() / 4;
    setBefore_ = device.allocate<std::uint32_t>(count + 1);
    auto* sums = setBefore_.data<std::uint32_t>();
    const auto counts = thrust::make_transform_iterator(
        thrust::counting_iterator<Index>(0), BitsOfWord{words_.data<std::uint32_t>(), count});
    if (device.isCuda()) {
        std::size_t scratchBytes = 0;
        const auto scan = [&](void* scratch) {
            checkCuda(cub::DeviceScan::ExclusiveSum(scratch, scratchBytes, counts, sums,
                                                    static_cast<int>(count + 1),
                                                    device.cudaContext().stream()),
                      "numbering");
        };
        scan(nullptr); // Only asks how much scratch memory it needs.
        scan(device.allocateBytes(static_cast<Index>(scratchBytes)).data());
    } else {
        std::exclusive_scan(counts, counts + count + 1, sums, 0U);
    }
}

std::uint32_t RankedBits::count() const {
    std::uint32_t total = 0;
    device_.readWhenFinished(setBefore_, &total, words_.bytes(), sizeof total);
    return total;
}

} // namespace voxcaliper
