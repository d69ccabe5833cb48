#include "engine/ops/finding/contrast.h"

namespace voxcaliper {

std::vector<double> percentilesOf(const Device& device, const std::vector<ChannelPtr>& channels,
                                  const std::vector<double>& shares) {
    kernels::Statistics all;
    for (const ChannelPtr& channel : channels) {
        all.add(channel->statistics(device));
    }
    std::vector<double> values(shares.size());
    ValueRange range{all.minimum, all.maximum};
    Index below = 0;
    for (int round = 0; round < 3 && all.count > 0; ++round) {
        kernels::Histogram seen;
        for (const ChannelPtr& channel : channels) {
            kernels::Histogram own = round == 0 && channels.size() == 1
                                         ? channel->summary(device)->histogram
                                         : channel->histogramWithin(device, range);
            std::ranges::transform(seen.counts, own.counts, own.counts.begin(), std::plus());
            seen = std::move(own);
        }
        Index bin = 0;
        Index passed = below;
        for (std::size_t i = 0; i < shares.size(); ++i) {
            const double wanted = std::max(1.0, shares[i] * static_cast<double>(all.count));
            while (bin + 1 < std::ssize(seen.counts) &&
                   static_cast<double>(passed + seen.counts[bin]) < wanted) {
                passed += seen.counts[bin++];
            }
            values[i] = seen.centre(bin);
            below = i == 0 ? passed : below;
        }
        const bool isExact = isInteger(channels.front()->type()) && seen.binWidth <= 1;
        if (isExact || values.back() - values.front() > 100 * seen.binWidth) {
            break;
        }
        range = {values.front() - seen.binWidth / 2, values.back() + seen.binWidth / 2};
    }
    return values;
}

bool isDarkOnBright(const Device& device, const ChannelPtr& channel) {
    const std::vector<double> values = percentilesOf(device, {channel}, {0.002, 0.5, 0.998});
    return values[1] - values[0] > 2 * (values[2] - values[1]);
}

} // namespace voxcaliper
