#include "kernels/grow/likeness.h"

#include "kernels/gaussian/gaussian.h"

#include <numeric>

namespace voxcaliper::kernels {

namespace likeness {
namespace {

/// Without the blank ones, but at least one.
std::vector<float> valuesAt(const float* channel, const std::vector<Index>& cells) {
    std::vector<float> values;
    for (const Index cell : cells) {
        if (channel[cell] > blankCell * 1e-6F) {
            values.push_back(channel[cell]);
        }
    }
    values.resize(std::max<std::size_t>(values.size(), 1));
    return values;
}

/// Of all seeds' values. It is never 0.
float spanOf(const float* channel, const std::vector<Index>& own,
             const std::vector<Index>& others) {
    const auto first = std::ranges::minmax(valuesAt(channel, own));
    const auto second = others.empty() ? first : std::ranges::minmax(valuesAt(channel, others));
    return std::max({std::max(first.max, second.max) - std::min(first.min, second.min),
                     1e-3F * std::abs(first.max), 1e-12F});
}

std::vector<float> densityOf(const Cells& cells, const std::vector<float>& values,
                             const std::vector<Index>& seeds, const ValueBins& bins,
                             const Vec3& binWidths) {
    const Device cpu;
    const Buffer counts = cpu.zeroedBytes(voxelCount(bins.size) * Index{sizeof(float)});
    for (const Index seed : seeds) {
        if (const Index bin = bins.of(&values[seed], cells.count(), cells.channels); bin >= 0) {
            counts.data<float>()[bin] += 1 / static_cast<float>(seeds.size());
        }
    }
    const Buffer density = cpu.allocate<float>(voxelCount(bins.size));
    gaussian(cpu, counts.data<float>(), bins.size, binWidths, 1, density.data<float>());
    return cpu.download<float>(density);
}

} // namespace
} // namespace likeness

Likeness likenessOf(const Cells& cells, const std::vector<float>& values,
                    const std::vector<Index>& own, const std::vector<Index>& others) {
    using namespace likeness;
    Likeness made;
    Vec3 binWidths{1, 1, 1};
    for (int channel = 0; channel < cells.channels; ++channel) {
        const float* all = &values[channel * cells.count()];
        std::vector<float> inside = valuesAt(all, own);
        const auto [least, most] = std::ranges::minmax(inside);
        const float middle = medianOf(inside);
        std::ranges::transform(inside, inside.begin(),
                               [&](float value) { return std::abs(value - middle); });
        const float span = spanOf(all, own, others);
        const float bandwidth =
            std::clamp(0.9F * deviationsPerMedian * medianOf(inside),
                       span / (cells.channels == 1 ? 200.0F : 50.0F), span / 12);
        made.bins.size.at(channel) = cells.channels == 1 ? 512 : 48;
        made.bins.low.at(channel) = least - 4 * bandwidth;
        made.bins.perUnit.at(channel) =
            static_cast<float>(made.bins.size.at(channel)) / (most - least + 8 * bandwidth);
        binWidths.at(channel) = 1 / (bandwidth * made.bins.perUnit.at(channel));
    }
    made.table = densityOf(cells, values, own, made.bins, binWidths);
    const std::vector<float> elsewhere = densityOf(cells, values, others, made.bins, binWidths);
    // A value that no seed has is not the segment's.
    const auto unseen =
        static_cast<float>(1e-12 + 0.03 * std::inner_product(made.table.begin(), made.table.end(),
                                                             made.table.begin(), 0.0));
    std::ranges::transform(made.table, elsewhere, made.table.begin(),
                           [&](float here, float there) { return here / (here + there + unseen); });
    const float scale = 255 / std::max(std::ranges::max(made.table), 1e-6F);
    std::ranges::transform(made.table, made.table.begin(),
                           [&](float share) { return scale * share; });
    return made;
}

float roughnessAt(const Cells& cells, const std::vector<float>& values,
                  const std::vector<Index>& own, const std::vector<Index>& others) {
    std::vector<float> steps;
    steps.reserve(own.size());
    for (const Index cell : own) {
        steps.push_back(differenceOf(&values[std::max(cell - 1, Index{0})], cells.count(),
                                     cells.channels,
                                     colourOf(&values[cell], cells.count(), cells.channels)));
    }
    return std::max(deviationsPerMedian * medianOf(steps),
                    likeness::spanOf(values.data(), own, others) / 200);
}

} // namespace voxcaliper::kernels
