#include "engine/models/sam.h"

#include "engine/models/section_values.h"

#include <numeric>

namespace voxcaliper {

namespace sam {
namespace {

constexpr Index side = 1024;
constexpr Index maskSide = 256;

/// Gives each row `side` values, by a triangle that widens when it shrinks, and turns rows into
/// columns. Done twice, that is the bilinear resizing that the model was trained with.
std::vector<float> resizedAndTurned(const std::vector<float>& values, Index width) {
    const Index rows = std::ssize(values) / width;
    const double scale = static_cast<double>(width) / side;
    const double reach = std::max(scale, 1.0);
    std::vector<float> turned(side * rows);
    std::vector<float> weights;
    for (Index x = 0; x < side; ++x) {
        const double centre = (static_cast<double>(x) + 0.5) * scale - 0.5;
        const Index first = std::max(static_cast<Index>(std::ceil(centre - reach)), Index{0});
        weights.resize(std::min(static_cast<Index>(centre + reach) + 1, width) - first);
        for (Index i = 0; i < std::ssize(weights); ++i) {
            weights[i] =
                static_cast<float>(1 - std::abs(static_cast<double>(first + i) - centre) / reach);
        }
        const float total = std::reduce(weights.begin(), weights.end());
        for (Index row = 0; row < rows; ++row) {
            turned[x * rows + row] = std::inner_product(weights.begin(), weights.end(),
                                                        &values[row * width + first], 0.0F) /
                                     total;
        }
    }
    return turned;
}

/// Where a pixel lies between two of the mask's.
struct Between {
    Index first;
    Index second;
    float share;

    Between(Index pixel, Index length) {
        const double at = std::max(
            (static_cast<double>(pixel) + 0.5) * maskSide / static_cast<double>(length) - 0.5, 0.0);
        first = static_cast<Index>(at);
        second = std::min(first + 1, maskSide - 1);
        share = static_cast<float>(at - std::floor(at));
    }

    float of(const float* values) const {
        return values[first] + share * (values[second] - values[first]);
    }
};

Runs positiveIn(const float* logits, const Size3& size) {
    std::vector<Between> rows;
    rows.reserve(size[1]);
    for (Index y = 0; y < size[1]; ++y) {
        rows.emplace_back(y, size[1]);
    }
    Runs runs;
    std::array<float, maskSide> column{};
    for (Index x = 0; x < size[0]; ++x) {
        const Between across(x, size[0]);
        for (Index y = 0; y < maskSide; ++y) {
            column[y] = across.of(logits + y * maskSide);
        }
        for (Index y = std::ranges::max(column) > 0 ? 0 : size[1]; y < size[1]; ++y) {
            if (rows[y].of(column.data()) > 0) {
                kernels::appendRun(runs, x * size[1] + y, x * size[1] + y + 1);
            }
        }
    }
    return runs;
}

} // namespace
} // namespace sam

Runs tidied(Runs mask, const Size3& size, const SamPrompt& prompt) {
    const Index least = kernels::areaOf(mask) / 200;
    const kernels::Outline outline = kernels::outlineOf(mask, size[1]);
    for (const Polygon* rings : {&outline.holes, &outline.outer}) {
        for (const kernels::Ring& ring : *rings) {
            const Runs part = kernels::areaOf(Polygon{ring}) < static_cast<double>(least)
                                  ? kernels::rasterize({ring}, size)
                                  : Runs();
            const auto isIn = [&](const SamPrompt::Click& click) {
                return kernels::holds(part, std::llround(click.place[0]) * size[1] +
                                                std::llround(click.place[1]));
            };
            if (!part.empty() && std::ranges::none_of(prompt.clicks, isIn)) {
                mask = kernels::combineRuns(mask, part,
                                            rings == &outline.holes
                                                ? kernels::Combination::Union
                                                : kernels::Combination::Difference);
            }
        }
    }
    return mask;
}

SamEncoding Sam::encode(const ShownImage& shown, const Section& section, const Device& cpu) const {
    using namespace sam;
    constexpr std::array means{0.485F, 0.456F, 0.406F};
    constexpr std::array deviations{0.229F, 0.224F, 0.225F};
    const Size3 size = section.size();
    Tensor pixels{{1, 3, side, side}};
    std::vector<float> square;
    for (std::size_t channel = 0; channel < 3; ++channel) {
        cpu.checkpoint(0);
        if (channel < shown.windows.size()) {
            square = resizedAndTurned(
                resizedAndTurned(windowedValues(shown, channel, section), size[0]), size[1]);
        }
        for (const float value : square) {
            pixels.values.push_back((value - means.at(channel)) / deviations.at(channel));
        }
    }
    return {size, encoder_.run({&pixels}, cpu)};
}

SamMasks Sam::decode(const SamEncoding& encoding, const SamPrompt& prompt,
                     const Device& cpu) const {
    using namespace sam;
    enum PointKind { Outside, Inside, FirstCorner, LastCorner };
    Tensor points;
    Tensor kinds;
    const auto add = [&](const kernels::Point& place, PointKind kind) {
        for (int axis = 0; axis < 2; ++axis) {
            points.values.push_back(
                static_cast<float>(place[axis] * side / static_cast<double>(encoding.size[axis])));
        }
        kinds.values.push_back(static_cast<float>(kind));
    };
    if (prompt.box) {
        const auto [low, high] = kernels::extentOf({{prompt.box->begin(), prompt.box->end()}});
        add(low, FirstCorner);
        add(high, LastCorner);
    }
    for (const SamPrompt::Click& click : prompt.clicks) {
        add(click.place, click.isInside ? Inside : Outside);
    }
    kinds.shape = {std::ssize(kinds.values)};
    points.shape = {std::ssize(kinds.values), 2};
    const std::vector<Tensor>& features = encoding.features;
    const std::vector<Tensor> outputs =
        decoder_.run({&features.at(0), &features.at(1), &features.at(2), &points, &kinds}, cpu);
    // The model's first mask is for prompts that leave no doubt, and the others are for one click.
    std::array order{0, 1, 2, 3};
    std::ranges::stable_sort(order.begin() + 1, order.end(), std::greater(),
                             [&](int own) { return outputs[1].values[own]; });
    SamMasks masks;
    for (int i = 0; i < samCandidates; ++i) {
        const Index chosen = order.at(kinds.values.size() == 1 ? i + 1 : i);
        masks.at(i) =
            tidied(positiveIn(&outputs[0].values[chosen * maskSide * maskSide], encoding.size),
                   encoding.size, prompt);
    }
    return masks;
}

} // namespace voxcaliper
