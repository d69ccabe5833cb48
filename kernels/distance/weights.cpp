#include "kernels/distance/weights.h"

#include "kernels/runtime/error.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

namespace voxcaliper::kernels::distance {

namespace {

constexpr double weightPrecision = 0x1p-24;
constexpr double largestSimpleWeight = 1024;
// Squared distances between these and 65,536 times these are normal float32 numbers.
constexpr double finestSpacing = 1e-12;
constexpr double coarsestSpacing = 1e12;

/// `ratios` are relative to the finest axis, which gets `finestWeight`.
std::optional<Weights> roundedWeights(const Vec3& ratios, double finest, double finestWeight) {
    Weights weights{.perAxis = {}, .unit = finest * finest / finestWeight};
    for (int axis = 0; axis < 3; ++axis) {
        const double exact = ratios[axis] * finestWeight;
        weights.perAxis[axis] = std::llround(exact);
        if (std::abs(static_cast<double>(weights.perAxis[axis]) - exact) >
            weightPrecision * exact) {
            return std::nullopt;
        }
    }
    return weights;
}

} // namespace

std::int64_t largestKey(const Size3& size, const std::array<std::int64_t, 3>& weights) {
    std::int64_t key = 0;
    for (int axis = 0; axis < 3; ++axis) {
        key += weights[axis] * (size[axis] - 1) * (size[axis] - 1);
    }
    return key;
}

Weights integerWeights(const Size3& size, const Vec3& spacing) {
    double finest = coarsestSpacing;
    for (int axis = 0; axis < 3; ++axis) {
        if (std::isnan(spacing[axis]) || spacing[axis] < finestSpacing ||
            spacing[axis] > coarsestSpacing) {
            throw Error(fmt::format("A spacing of {} is outside the range {} to {}.", spacing[axis],
                                    finestSpacing, coarsestSpacing));
        }
        finest = size[axis] > 1 ? std::min(finest, spacing[axis]) : finest;
    }
    Vec3 ratios{};
    double diagonal = 1;
    for (int axis = 0; axis < 3; ++axis) {
        ratios[axis] = size[axis] > 1 ? std::pow(spacing[axis] / finest, 2) : 0;
        diagonal += ratios[axis] * std::pow(static_cast<double>(size[axis] - 1), 2);
    }

    const auto simpleLimit =
        static_cast<int>(std::min(largestSimpleWeight, largestNarrowKey / diagonal));
    for (int weight = 1; weight <= simpleLimit; ++weight) {
        if (const auto weights = roundedWeights(ratios, finest, weight)) {
            return *weights;
        }
    }
    // From 2^23 up the first weight tried is precise enough; below that, a lucky one is needed.
    const auto wideLimit =
        static_cast<std::int64_t>(static_cast<double>(largestWideKey) / diagonal);
    for (std::int64_t weight = wideLimit; weight >= 1; --weight) {
        if (const auto weights = roundedWeights(ratios, finest, static_cast<double>(weight))) {
            return *weights;
        }
    }
    throw Error(fmt::format("The spacing {}, {}, {} is too uneven for exact distances in an image "
                            "of this size.",
                            spacing[0], spacing[1], spacing[2]));
}

} // namespace voxcaliper::kernels::distance
