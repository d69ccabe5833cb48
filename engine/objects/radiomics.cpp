#include "engine/objects/radiomics.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace voxcaliper::radiomics {

namespace {

double percentileIn(std::span<const float> sorted, double share) {
    const double rank = share * static_cast<double>(sorted.size() - 1);
    const auto below = static_cast<std::size_t>(rank);
    return std::lerp(double{sorted[below]}, double{sorted[std::min(below + 1, sorted.size() - 1)]},
                     rank - static_cast<double>(below));
}

double meanOver(std::span<const float> values, const auto& term) {
    double sum = 0;
    for (const double value : values) {
        sum += term(value);
    }
    return sum / static_cast<double>(values.size());
}

double bitsOf(double share) {
    return share > 0 ? -share * std::log2(share) : 0;
}

/// Shares of the whole numbers from 0 on.
struct Distribution {
    std::vector<double> shares;

    double expected(const auto& term) const {
        double sum = 0;
        for (std::size_t k = 0; k < shares.size(); ++k) {
            sum += shares[k] > 0 ? shares[k] * term(static_cast<double>(k)) : 0;
        }
        return sum;
    }
    double mean() const { return expected(std::identity()); }
    double moment(int power) const {
        return expected([power, middle = mean()](double k) {
            const double apart = k - middle;
            return apart * apart * (power > 2 ? apart : 1) * (power > 3 ? apart : 1);
        });
    }
    double entropy() const {
        return std::transform_reduce(shares.begin(), shares.end(), 0.0, std::plus(), bitsOf);
    }
};

Textures texturesOfOne(std::span<const std::uint32_t> counts, std::size_t side, double pairs) {
    Distribution level{std::vector<double>(side + 1)};
    Distribution difference{std::vector<double>(side)};
    Distribution sum{std::vector<double>(2 * side + 1)};
    double most = 0;
    double entropy = 0;
    double energy = 0;
    double products = 0;
    for (std::size_t i = 0; i < side; ++i) {
        for (std::size_t j = 0; j <= i; ++j) {
            if (const double count = 1.0 * counts[i * side + j] + counts[j * side + i]; count > 0) {
                const double share = count / (2 * pairs);
                const double cells = i == j ? 1 : 2;
                most = std::max(most, share);
                entropy += cells * bitsOf(share);
                energy += cells * share * share;
                products += cells * share * static_cast<double>((i + 1) * (j + 1));
                level.shares[i + 1] += share;
                level.shares[j + 1] += (cells - 1) * share;
                difference.shares[i - j] += cells * share;
                sum.shares[i + j + 2] += cells * share;
            }
        }
    }
    const auto levels = static_cast<double>(side);
    const double variance = level.moment(2);
    const double own = level.entropy();
    const double information = std::max(2 * own - entropy, 0.0);
    return {most,
            level.mean(),
            variance,
            entropy,
            difference.mean(),
            difference.moment(2),
            difference.entropy(),
            sum.mean(),
            sum.moment(2),
            sum.entropy(),
            energy,
            difference.expected([](double k) { return k * k; }),
            difference.mean(),
            difference.expected([](double k) { return 1 / (1 + k); }),
            difference.expected([&](double k) { return 1 / (1 + k / levels); }),
            difference.expected([](double k) { return 1 / (1 + k * k); }),
            difference.expected([&](double k) { return 1 / (1 + k * k / (levels * levels)); }),
            difference.expected([](double k) { return k > 0 ? 1 / (k * k) : 0; }),
            variance > 0 ? (products - level.mean() * level.mean()) / variance : 1,
            products,
            sum.moment(2),
            sum.moment(3),
            sum.moment(4),
            own > 0 ? -information / own : 0,
            std::sqrt(1 - std::exp(-2 * information))};
}

} // namespace

Statistics statisticsOf(std::span<const float> sorted, std::span<const double> histogram) {
    const auto count = static_cast<double>(sorted.size());
    const double mean = meanOver(sorted, std::identity());
    const double median = percentileIn(sorted, 0.5);
    std::array<double, 6> sums{};
    for (const double value : sorted) {
        const double square = (value - mean) * (value - mean);
        sums = {sums[0] + square,
                sums[1] + square * (value - mean),
                sums[2] + square * square,
                sums[3] + std::abs(value - mean),
                sums[4] + std::abs(value - median),
                sums[5] + value * value};
    }
    const double variance = sums[0] / count;
    const double tenth = percentileIn(sorted, 0.1);
    const double ninetieth = percentileIn(sorted, 0.9);
    const double lower = percentileIn(sorted, 0.25);
    const double upper = percentileIn(sorted, 0.75);
    const std::span core(std::ranges::lower_bound(sorted, tenth),
                         std::ranges::upper_bound(sorted, ninetieth));
    const double robust = meanOver(core, [middle = meanOver(core, std::identity())](double value) {
        return std::abs(value - middle);
    });
    double entropy = 0;
    double uniformity = 0;
    for (const double own : histogram) {
        entropy += bitsOf(own / count);
        uniformity += own * own / (count * count);
    }
    return {mean,
            variance,
            variance > 0 ? sums[1] / count / std::pow(variance, 1.5) : 0,
            variance > 0 ? sums[2] / count / (variance * variance) - 3 : 0,
            median,
            sorted.front(),
            tenth,
            ninetieth,
            sorted.back(),
            upper - lower,
            double{sorted.back()} - sorted.front(),
            sums[3] / count,
            robust,
            sums[4] / count,
            std::sqrt(variance) / mean,
            (upper - lower) / (upper + lower),
            sums[5],
            std::sqrt(sums[5] / count),
            entropy,
            uniformity};
}

Textures texturesOf(std::span<const std::uint32_t> counts, int side) {
    Textures sums{};
    double directions = 0;
    for (const auto each = static_cast<std::size_t>(side) * side; !counts.empty();
         counts = counts.subspan(each)) {
        const std::span own = counts.first(each);
        if (const auto pairs = std::reduce(own.begin(), own.end(), std::uint64_t{0}); pairs > 0) {
            std::ranges::transform(sums, texturesOfOne(own, side, static_cast<double>(pairs)),
                                   sums.begin(), std::plus());
            ++directions;
        }
    }
    for (double& sum : sums) {
        sum /= directions;
    }
    return sums;
}

} // namespace voxcaliper::radiomics
