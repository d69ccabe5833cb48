#include "kernels/runtime/ranked_bits.h"

#include "kernels/runtime/launch.cuh"

#include <cub/device/device_scan.cuh>

#include <numeric>

namespace voxcaliper {

namespace {

struct CountBits {
    const std::uint32_t* words;
    Index count;
    std::uint32_t* counts;

    HOST_DEVICE void operator()(Index i) const { counts[i] = i < count ? countBits(words[i]) : 0; }
};

} // namespace

RankedBits::RankedBits(const Device& device, Buffer words)
    : device_(device), words_(std::move(words)) {
    const Index count = words_.bytes() / 4;
    setBefore_ = device.allocate<std::uint32_t>(count + 1);
    auto* sums = setBefore_.data<std::uint32_t>();
    forEach(device, "numbering", count + 1, CountBits{words_.data<std::uint32_t>(), count, sums});
    if (device.isCuda()) {
        std::size_t scratchBytes = 0;
        const auto scan = [&](void* scratch) {
            checkCuda(cub::DeviceScan::ExclusiveSum(scratch, scratchBytes, sums,
                                                    static_cast<int>(count + 1),
                                                    device.cudaContext().stream()),
                      "numbering");
        };
        scan(nullptr); // Only asks how much scratch memory it needs.
        scan(device.allocateBytes(static_cast<Index>(scratchBytes)).data());
    } else {
        std::exclusive_scan(sums, sums + count + 1, sums, 0U);
    }
}

std::uint32_t RankedBits::count() const {
    std::uint32_t total = 0;
    device_.readWhenFinished(setBefore_, &total, words_.bytes(), sizeof total);
    return total;
}

} // namespace voxcaliper
