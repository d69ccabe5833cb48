#include "engine/models/processing.h"

#include "kernels/runtime/error.h"
#include "kernels/runtime/value_range.h"

#include <fmt/format.h>

namespace voxcaliper {

namespace processing {
namespace {

/// Interpolated, as NumPy's is.
double percentileOf(const Planes& planes, double percent) {
    std::vector<float> values;
    std::ranges::copy(planes | std::views::join, std::back_inserter(values));
    const double place =
        std::clamp(percent / 100, 0.0, 1.0) * static_cast<double>(values.size() - 1);
    const auto below = values.begin() + static_cast<Index>(place);
    std::ranges::nth_element(values, below);
    const float above =
        below + 1 == values.end() ? *below : *std::min_element(below + 1, values.end());
    return std::lerp(1.0 * *below, 1.0 * above, place - std::floor(place));
}

std::pair<double, double> meanAndDeviationOf(const Planes& planes) {
    const auto count = static_cast<double>(planes.size() * planes.front().size());
    double mean = 0;
    double squares = 0;
    for (const float value : planes | std::views::join) {
        mean += value / count;
    }
    for (const float value : planes | std::views::join) {
        squares += (value - mean) * (value - mean);
    }
    return {mean, std::sqrt(squares / count)};
}

void softmax(const Planes& planes) {
    for (std::size_t i = 0; i < planes.front().size(); ++i) {
        const float top =
            std::ranges::max(planes, {}, [i](const auto& plane) { return plane[i]; })[i];
        float sum = 0;
        for (const std::span<float> plane : planes) {
            sum += plane[i] = std::exp(plane[i] - top);
        }
        for (const std::span<float> plane : planes) {
            plane[i] /= sum;
        }
    }
}

/// `sample` is what the statistics are taken over.
std::function<double(double)> mappingOf(const Processing& step, std::size_t channel,
                                        const Planes& sample) {
    const auto number = [&](const char* key, double otherwise) {
        const auto found = step.numbers.find(key);
        return found == step.numbers.end()
                   ? otherwise
                   : found->second.at(found->second.size() > 1 ? channel : 0);
    };
    const auto linear = [](double zero, double unit) {
        return [=](double value) { return (value - zero) / unit; };
    };
    const auto percentile = [&](const char* key, double otherwise) {
        return percentileOf(sample, number(key, otherwise));
    };
    if (step.name == "scale_linear") {
        return [gain = number("gain", 1), offset = number("offset", 0)](double value) {
            return gain * value + offset;
        };
    }
    if (step.name.ends_with("zero_mean_unit_variance")) {
        const auto [mean, deviation] = meanAndDeviationOf(sample);
        return linear(number("mean", mean), number("std", deviation) + number("eps", 1e-6));
    }
    if (step.name == "scale_range") {
        const double low = percentile("min_percentile", 0);
        return linear(low, percentile("max_percentile", 100) - low + number("eps", 1e-6));
    }
    if (step.name == "clip") {
        return [low = number("min", percentile("min_percentile", 0)),
                high = number("max", percentile("max_percentile", 100))](double value) {
            return std::min(std::max(value, low), high);
        };
    }
    if (step.name == "binarize") {
        return
            [level = number("threshold", 0.5)](double value) { return value > level ? 1.0 : 0.0; };
    }
    if (step.name == "sigmoid") {
        return [](double value) { return 1 / (1 + std::exp(-value)); };
    }
    throw Error(fmt::format("It asks for the step \"{}\", which is not supported.", step.name));
}

} // namespace
} // namespace processing

void process(const Processing& step, const Planes& planes) {
    using namespace processing;
    if (step.name == "softmax") {
        softmax(planes);
    }
    if (step.name == "softmax" || step.name == "ensure_dtype") {
        return;
    }
    for (const auto& [key, values] : step.numbers) {
        if (values.size() != 1 && values.size() != planes.size()) {
            throw Error(fmt::format("Its step {} has {} values of {} for {} channels.", step.name,
                                    values.size(), key, planes.size()));
        }
    }
    std::vector<std::function<double(double)>> mappings;
    for (const std::span<float> plane : planes) {
        mappings.push_back(
            mappingOf(step, mappings.size(), step.isPerChannel ? Planes{plane} : planes));
    }
    for (std::size_t channel = 0; channel < planes.size(); ++channel) {
        for (float& value : planes[channel]) {
            value = static_cast<float>(mappings[channel](value));
        }
    }
}

} // namespace voxcaliper
