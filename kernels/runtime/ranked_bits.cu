#include "kernels/runtime/ranked_bits.h"

#include "kernels/runtime/launch.cuh"

#include <cub/block/block_scan.cuh>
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

constexpr int fewThreads = 1024;
constexpr Index mostFewWords = Index{96} * fewThreads;
using FewScan = cub::BlockScan<uint2, fewThreads, cub::BLOCK_SCAN_WARP_SCANS>;
using Words = Pack<std::uint32_t>;

/// Each block counts all the bits before its own anew. For few words, that is quicker than a scan,
/// which takes two launches.
__global__ void __launch_bounds__(fewThreads)
    sumFewKernel(const BitsOfWord bits, std::uint32_t* sums) {
    const Index first = Index{blockIdx.x} * fewThreads;
    std::uint32_t earlier = 0;
#pragma unroll 8
    for (Index i = threadIdx.x; i < first / Words::count; i += fewThreads) {
        const Words pack = reinterpret_cast<const Words*>(bits.words)[i];
        unrolled<Words::count>([&](auto k) { earlier += countBits(pack.values[k]); });
    }
    const Index own = first + threadIdx.x;
    uint2 before{};
    uint2 all{};
    FewScan(*sharedMemory<FewScan::TempStorage>())
        .ExclusiveScan(
            uint2{bits(own), earlier}, before, uint2{},
            [](uint2 a, uint2 b) { return uint2{a.x + b.x, a.y + b.y}; }, all);
    if (own <= bits.count) {
        sums[own] = all.y + before.x;
    }
}

} // namespace

RankedBits::RankedBits(const Device& device, Buffer words)
    : device_(device), words_(std::move(words)) {
    const Index count = words_.bytes() / 4;
    setBefore_ = device.allocate<std::uint32_t>(count + 1);
    auto* sums = setBefore_.data<std::uint32_t>();
    const BitsOfWord bits{words_.data<std::uint32_t>(), count};
    const auto counts = thrust::make_transform_iterator(thrust::counting_iterator<Index>(0), bits);
    if (device.isCuda() && count < mostFewWords) {
        launch(device, "numbering",
               {count / fewThreads + 1, fewThreads, sizeof(FewScan::TempStorage)}, sumFewKernel,
               bits, sums);
    } else if (device.isCuda()) {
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
