#include "kernels/combine/combine.h"

#include "kernels/runtime/launch.cuh"

namespace voxcaliper::kernels {

namespace {

struct Combine {
    const std::uint8_t* first;
    const std::uint8_t* second;
    /// 1 to keep what only that mask has, or what both have.
    std::uint8_t ofFirst;
    std::uint8_t ofSecond;
    std::uint8_t ofBoth;
    std::uint8_t* output;

    HOST_DEVICE void operator()(Index i) const {
        const std::uint8_t a = first[i];
        const std::uint8_t b = second[i];
        output[i] = (a & ~b & ofFirst) | (~a & b & ofSecond) | (a & b & ofBoth);
    }
};

struct Subtract {
    const float* first;
    const float* second;
    float* output;

    HOST_DEVICE void operator()(Index i) const { output[i] = first[i] - second[i]; }
};

} // namespace

void combine(const Device& device, const std::uint8_t* first, const std::uint8_t* second,
             Index count, Combination how, std::uint8_t* output) {
    const auto bit = [](bool test) { return static_cast<std::uint8_t>(test); };
    forEach(device, "combining masks", count,
            Combine{first, second, bit(how != Combination::Intersection),
                    bit(how == Combination::Union), bit(how != Combination::Difference), output});
}

void subtract(const Device& device, const float* first, const float* second, Index count,
              float* output) {
    forEach(device, "subtracting images", count, Subtract{first, second, output});
}

} // namespace voxcaliper::kernels
