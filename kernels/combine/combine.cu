#include "kernels/combine/combine.h"

#include "kernels/runtime/launch.cuh"

#include <cmath>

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

struct Clamp {
    const float* input;
    float low;
    float high;
    float* output;

    HOST_DEVICE void operator()(Index i) const {
        const float raised = input[i] < low ? low : input[i];
        output[i] = raised > high ? high : raised;
    }
};

struct Blanks {
    const float* input;
    bool zeroIsBlank;

    HOST_DEVICE bool isBlank(Index i) const {
        return std::isnan(input[i]) || (zeroIsBlank && input[i] == 0);
    }
};

struct WeighPresent : Blanks {
    float* values;
    float* weights;

    HOST_DEVICE void operator()(Index i) const {
        values[i] = isBlank(i) ? 0 : input[i];
        weights[i] = isBlank(i) ? 0 : 1;
    }
};

struct DivideByWeights : Blanks {
    float* values;
    const float* weights;

    HOST_DEVICE void operator()(Index i) const {
        values[i] = isBlank(i) ? input[i] : values[i] / weights[i];
    }
};

} // namespace

void combine(const Device& device, const std::uint8_t* first, const std::uint8_t* second,
             Index count, Combination how, std::uint8_t* output) {
    const auto bit = [](bool test) { return static_cast<std::uint8_t>(test); };
    forEach(device, "combining masks", count,
            Combine{first, second, bit(how != Combination::Intersection),
                    bit(how == Combination::Union), bit(how != Combination::Difference), output});
}

namespace {

struct WithoutLabels {
    const std::uint32_t* first;
    const std::uint32_t* second;
    const std::uint8_t* within;
    std::uint32_t* output;

    HOST_DEVICE void operator()(Index i) const {
        output[i] = second[i] == 0 && (within == nullptr || within[i] != 0) ? first[i] : 0;
    }
};

} // namespace

void withoutLabels(const Device& device, const std::uint32_t* first, const std::uint32_t* second,
                   const std::uint8_t* within, Index count, std::uint32_t* output) {
    forEach(device, "making rings", count, WithoutLabels{first, second, within, output});
}

void subtract(const Device& device, const float* first, const float* second, Index count,
              float* output) {
    forEach(device, "subtracting images", count, Subtract{first, second, output});
}

void clamp(const Device& device, const float* input, Index count, float low, float high,
           float* output) {
    forEach(device, "clamping values", count, Clamp{input, low, high, output});
}

void weighPresent(const Device& device, const float* input, Index count, bool zeroIsBlank,
                  float* values, float* weights) {
    forEach(device, "leaving out blanks", count,
            WeighPresent{{input, zeroIsBlank}, values, weights});
}

void divideByWeights(const Device& device, const float* input, Index count, bool zeroIsBlank,
                     float* values, const float* weights) {
    forEach(device, "leaving out blanks", count,
            DivideByWeights{{input, zeroIsBlank}, values, weights});
}

} // namespace voxcaliper::kernels
