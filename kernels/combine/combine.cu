#include "kernels/combine/combine.h"

#include "kernels/runtime/launch.cuh"

namespace voxcaliper::kernels {

namespace {

struct Unite {
    const std::uint8_t* other;
    std::uint8_t* mask;

    HOST_DEVICE void operator()(Index i) const { mask[i] |= other[i]; }
};

} // namespace

void unite(const Device& device, const std::uint8_t* other, Index count, std::uint8_t* mask) {
    forEach(device, "uniting masks", count, Unite{other, mask});
}

} // namespace voxcaliper::kernels
