#pragma once

#include "kernels/circles/fan.h"

#include <optional>

/// A disc in a raft has hardly any rim: it is a flat patch that is ringed by the small gaps between
/// its neighbours. This fits a circle to the near sides of those gaps, in 2D.
namespace voxcaliper::kernels::hough::raft {

constexpr int sectors = 64;

struct Disc {
    Placed placed;
    float score = 0;
    RimBits supported{};
    RimBits visible{};
    /// The separate gaps around it.
    int gaps = 0;
};

/// By sector, how far the brightness falls from the disc's, and where it has fallen by half that.
struct Outline {
    /// 0 where noise could have made it.
    std::array<float, sectors> depth{};
    std::array<float, sectors> distance{};
    std::array<bool, sectors> isVisible{};
    float deepest = 0;
    /// The root mean square of the departures from a flat inside.
    float roughness = 0;
};

/// Over each sample and its neighbours along and across its spoke.
inline void smooth(Fan& fan) {
    for (const Index apart : {1, fan.samples}) {
        const std::vector<float> raw = fan.values;
        const Index count = std::ssize(raw);
        for (Index i = 0; i < count; ++i) {
            const bool isEnd = apart == 1 && (i + 1) % fan.samples < 2;
            const float beside = raw[i < apart ? i + count - apart : i - apart] +
                                 raw[i + apart < count ? i + apart : i + apart - count];
            fan.values[i] = isEnd || std::isnan(beside) ? raw[i] : raw[i] / 2 + beside / 4;
        }
    }
}

inline Outline outlineOf(const HostImage& image, const Placed& disc) {
    // The samples that lie inside, and the one just beyond the rim.
    constexpr int inner = 12;
    constexpr int beyond = 21;
    Fan fan(image,
            fanShape(image, disc, 0.05F * disc.radius, 1.46F * disc.radius, disc.radius / 20));
    smooth(fan);
    std::vector<float> inside;
    for (int sector = 0; sector < sectors; ++sector) {
        std::ranges::copy(fan.along(sector).first(inner), std::back_inserter(inside));
    }
    std::erase_if(inside, [](float value) { return std::isnan(value); });
    const float level = medianOf(inside);
    Outline outline;
    for (float& value : inside) {
        value = std::abs(value - level);
        outline.roughness += value * value / static_cast<float>(inside.size());
    }
    outline.roughness = std::sqrt(outline.roughness);
    const float noise = 1.5F * medianOf(inside);
    for (int sector = 0; sector < sectors; ++sector) {
        const auto fallAt = [&](int i) {
            return static_cast<float>(disc.sign) * (level - fan.along(sector)[i]);
        };
        float depth = 0;
        for (int i = 1; i < fan.samples; ++i) {
            depth = std::max(depth, fallAt(i));
        }
        outline.isVisible[sector] = !std::isnan(fallAt(beyond));
        int i = 0;
        while (i < fan.samples && (std::isnan(fallAt(i)) || fallAt(i) <= depth / 2)) {
            ++i;
        }
        if (depth > 4 * noise && depth > 0 && outline.isVisible[sector] && i > 0 &&
            !std::isnan(fallAt(i - 1))) {
            outline.depth[sector] = depth;
            outline.distance[sector] = fan.radiusAt(
                static_cast<float>(i) - (fallAt(i) - depth / 2) / (fallAt(i) - fallAt(i - 1)));
            outline.deepest = std::max(outline.deepest, depth);
        }
    }
    return outline;
}

/// One step of least squares, in which deep gaps count most. The radius is drawn gently towards
/// `expected`, which settles a disc that the image's border cuts.
inline void improve(Placed& disc, const Outline& outline, float reach, float expected) {
    std::array<std::array<float, 4>, 3> sums{
        {{0.1F, 0, 0, 0}, {0, 0.1F, 0, 0}, {0, 0, 0.3F, 0.3F * (expected - disc.radius)}}};
    for (int sector = 0; sector < sectors; ++sector) {
        const auto& direction = rimDirections(false)[sector];
        const std::array row{direction[0], direction[1], 1.0F,
                             outline.distance[sector] - disc.radius};
        const float root = outline.depth[sector] / outline.deepest *
                           std::max(0.0F, 1 - row[3] * row[3] / (reach * reach));
        for (int i = 0; i < 12; ++i) {
            sums[i / 4][i % 4] += root * root * row[i / 4] * row[i % 4];
        }
    }
    for (int pivot = 0; pivot < 3; ++pivot) {
        for (const int other : {(pivot + 1) % 3, (pivot + 2) % 3}) {
            const float factor = sums[other][pivot] / sums[pivot][pivot];
            for (int i = 0; i < 4; ++i) {
                sums[other][i] -= factor * sums[pivot][i];
            }
        }
    }
    disc.centre[0] += sums[0][3] / sums[0][0];
    disc.centre[1] += sums[1][3] / sums[1][1];
    disc.radius += sums[2][3] / sums[2][2];
}

inline float toleranceOf(float radius) {
    return 0.6F + 0.06F * radius;
}

/// Nothing unless the inside is flat, nothing reaches into it, and each opening in the outline is
/// narrow enough for one neighbour to fill.
inline std::optional<Disc> judged(const Placed& placed, const Outline& outline) {
    constexpr int widestOpening = 11;
    constexpr int fewestVisible = 22;
    Disc disc{placed};
    disc.placed.contrast = 0.4F * outline.deepest; // As the slope and blur of a rim give it.
    float weights = 0;
    float misfit = 0;
    int opening = 0;
    int widest = 0;
    for (int turn = 0; turn < 2 * sectors; ++turn) {
        const int sector = turn % sectors;
        const float share = outline.depth[sector] / outline.deepest;
        const float off = (outline.distance[sector] - placed.radius) / toleranceOf(placed.radius);
        const bool isOnRim = share > 0.15F && std::abs(off) < 1;
        opening = isOnRim || !outline.isVisible[sector] ? 0 : opening + 1;
        widest = std::max(widest, opening);
        setBit(disc.supported, sector, isOnRim);
        setBit(disc.visible, sector, outline.isVisible[sector]);
        weights += share * share;
        misfit += share * share * std::min(off * off, off < 0 ? 4.0F : 1.0F);
    }
    for (int sector = 0; sector < sectors; ++sector) {
        const auto depthAt = [&](int step) {
            return outline.depth[(sector + step) & (sectors - 1)];
        };
        bool isPeak = hasBit(disc.supported, sector);
        float lowest = depthAt(0);
        for (int step = 1; step <= 5; ++step) {
            isPeak = isPeak && depthAt(0) > depthAt(-step) && depthAt(0) >= depthAt(step);
            lowest = std::min({lowest, depthAt(-step), depthAt(step)});
        }
        disc.gaps += isPeak && lowest < 0.7F * depthAt(0) ? 1 : 0;
    }
    disc.score = 0.95F * (1 - 0.4F * misfit / weights);
    const bool holds = outline.deepest > 7 * outline.roughness && widest <= widestOpening &&
                       std::ranges::count(outline.isVisible, true) >= fewestVisible &&
                       disc.score >= clearCircleScore;
    return holds ? std::optional(disc) : std::nullopt;
}

/// The disc within about 0.4 radii of a guess, and a quarter of its size.
inline std::optional<Disc> discNear(const HostImage& image, const Placed& guess) {
    Placed disc = guess;
    for (const float reach : {1.0F, 0.6F, 0.4F, 0.3F, 0.25F}) {
        const Outline outline = outlineOf(image, disc);
        if (outline.deepest <= (reach == 1 ? 2.5F : 4.0F) * outline.roughness) {
            break;
        }
        const Placed before = disc;
        improve(disc, outline, reach * disc.radius, guess.radius);
        const float moved = disc.distanceTo(before) + std::abs(disc.radius - before.radius);
        if (reach < 0.3F || (reach < 1 && moved < 0.1F)) {
            return judged(before, outline);
        }
        if (std::abs(disc.radius - guess.radius) > 0.3F * guess.radius ||
            disc.distanceTo(guess) > 0.7F * guess.radius) {
            break;
        }
    }
    return std::nullopt;
}

} // namespace voxcaliper::kernels::hough::raft
