#pragma once

#include "kernels/circles/centres.h"
#include "kernels/circles/neighbours.h"
#include "kernels/circles/walk.h"

/// The accurate method's second half: from a likely centre to a scored fit of its rim. A team's
/// threads share the sectors, and each sum over those is made in one order.
namespace voxcaliper::kernels::hough {

template <int D, int C>
struct FitRim {
    static constexpr int sectors = sectorCount<D>;
    static constexpr int unknowns = D + 1;
    static constexpr int radiusBins = 24;
    /// In deviations of the noise: a crossing's slope, and a whole rim's evidence.
    static constexpr float leastSlope = 2;
    static constexpr float leastEvidence = 6.5F;
    /// What a sector loses for lying at the tolerance, and again for being turned the most.
    static constexpr float penalty = 0.4F;
    /// Of a sector whose contrast runs the other way, as where an object lies on a brighter one.
    static constexpr float reversedWeight = 0.8F;

    /// How far from a crossing `review` looks, in pitches.
    static constexpr int echoLength = 6;

    struct Scratch {
        /// By sector, a bit for each radius that is near a crossing, and very near.
        std::uint32_t near[sectors];
        std::uint32_t nearer[sectors];
        int support[radiusBins];
        float distance[sectors];
        float slope[sectors];
        float variance[sectors];
        float turn[sectors];
        float weight[sectors];
        bool isVisible[sectors];
        bool isReversed[sectors];
        /// By sector, the equation of a Gauss-Newton step; then their weighted sums.
        float rows[sectors][unknowns + 1];
        float normal[unknowns][unknowns + 1];
        /// By sector, the squared distance from the fit in tolerances, and whether it counts.
        float off[sectors];
        bool isSupported[sectors];
    };

    Field<D, C> field;
    const Point* directions;
    const Spoke* spokes;
    const Centre* centres;
    /// The standard deviation of a slope where the image is only noise.
    float noise;
    bool allowsReversal;
    Sink<Circle> sink;
    /// Where the field is right. A fit that would read beyond it is counted in `strays`.
    Region known;
    std::uint32_t* strays;

    static HOST_DEVICE float toleranceOf(float radius) { return 0.6F + 0.04F * radius; }

    HOST_DEVICE Walk<D, C> walkNear(const Fit& fit, float reach) const {
        return {field, spokes, fit, reach, leastSlope * noise};
    }

    static HOST_DEVICE float radiusOfBin(const Centre& centre, int bin) {
        return centre.bandRadius * (0.85F + 0.06F * static_cast<float>(bin));
    }

    /// Counts the sectors that have a crossing near each radius of the band.
    template <class Team>
    HOST_DEVICE void surveyRadii(const Centre& centre, Team team, Scratch& scratch) const {
        const auto begin = [&](int sector) {
            scratch.near[sector] = 0;
            scratch.nearer[sector] = 0;
            return true;
        };
        const auto visit = [&](int sector, const Crossing& crossing) {
            const float tolerance = 1.3F * toleranceOf(crossing.distance);
            std::uint32_t near = 0;
            std::uint32_t nearer = 0;
            for (int bin = 0; bin < radiusBins; ++bin) {
                const float off = std::abs(radiusOfBin(centre, bin) - crossing.distance);
                near |= (off < tolerance ? 1U : 0U) << bin;
                nearer |= (off < tolerance / 2 ? 1U : 0U) << bin;
            }
            scratch.near[sector] |= near;
            scratch.nearer[sector] |= nearer;
        };
        const Fit middle{centre.voxel, 1.54F * centre.bandRadius, centre.sign};
        team.cross(walkNear(middle, 0.72F * centre.bandRadius), begin, visit);
        team.each(radiusBins, [&](int bin) {
            unsigned sum = 0;
            for (int sector = 0; sector < sectors; ++sector) {
                sum += (scratch.near[sector] >> bin & 1U) + (scratch.nearer[sector] >> bin & 1U);
            }
            scratch.support[bin] = static_cast<int>(sum);
        });
    }

    /// Tukey's weight.
    static HOST_DEVICE float weightOf(float residual, float tolerance) {
        const float share = std::max(0.0F, 1 - residual * residual / (tolerance * tolerance));
        return share * share;
    }

    /// Takes each sector's steepest crossing near the fit. A reversed pass only fills the gaps.
    template <class Team>
    HOST_DEVICE void trace(const Fit& fit, float tolerance, Team team, Scratch& scratch,
                           bool isReversed = false) const {
        const auto begin = [&](int sector) {
            if (isReversed && scratch.slope[sector] > 0 &&
                std::abs(scratch.distance[sector] - fit.radius) < tolerance) {
                return false;
            }
            scratch.isReversed[sector] = isReversed;
            scratch.slope[sector] = 0;
            scratch.weight[sector] = 0;
            return true;
        };
        const auto visit = [&](int sector, const Crossing& crossing) {
            const float weight =
                crossing.slope * weightOf(crossing.distance - fit.radius, 1.5F * tolerance);
            if (weight > scratch.weight[sector]) {
                scratch.weight[sector] = weight;
                scratch.distance[sector] = crossing.distance;
                scratch.slope[sector] = crossing.slope;
                scratch.variance[sector] = crossing.variance;
                scratch.turn[sector] = crossing.turn;
            }
        };
        team.cross(walkNear(fit, tolerance), begin, visit);
    }

    /// Notes which sectors are in sight, and forgets the crossings that are only faint echoes, as
    /// sharpening and compression leave them beside a strong edge.
    template <class Team>
    HOST_DEVICE void review(const Fit& fit, Team team, Scratch& scratch) const {
        team.each(sectors, [&](int sector) {
            const Spoke spoke = spokes[sector];
            scratch.isVisible[sector] = field.sees(spoke.from(fit.voxel, fit.radius));
            if (scratch.slope[sector] == 0) {
                return;
            }
            constexpr int reach = echoLength / 2;
            constexpr float loudness = 8;
            const auto colourAt = [&](int i) {
                return field.at(
                    spoke.from(fit.voxel, scratch.distance[sector] + 2 * static_cast<float>(i)));
            };
            auto inner = colourAt(-reach);
            for (int i = 1 - reach; i <= reach && scratch.slope[sector] > 0; ++i) {
                const auto outer = colourAt(i);
                if (std::abs(field.signedSize(field.between(outer, inner))) >
                    loudness * scratch.slope[sector]) {
                    scratch.slope[sector] = 0;
                }
                inner = outer;
            }
        });
    }

    template <class Team>
    HOST_DEVICE void sumEquations(const Fit& fit, float tolerance, Team team,
                                  Scratch& scratch) const {
        team.each(sectors, [&](int sector) {
            const bool isMet = scratch.slope[sector] > 0;
            const float residual = isMet ? scratch.distance[sector] - fit.radius : 0;
            scratch.rows[sector][unknowns] = residual;
            scratch.weight[sector] = isMet ? weightOf(residual, 1.5F * tolerance) : 0;
        });
        team.template sum<unknowns*(unknowns + 1)>(
            sectors, &scratch.normal[0][0], [&](int term, int sector) {
                return scratch.weight[sector] * scratch.rows[sector][term / (unknowns + 1)] *
                       scratch.rows[sector][term % (unknowns + 1)];
            });
    }

    /// One Gauss-Newton step on the crossings' distances. Returns the weight that it rests on.
    HOST_DEVICE float improve(Fit& fit, const Scratch& scratch) const {
        float normal[unknowns][unknowns + 1];
        for (int i = 0; i < unknowns; ++i) {
            for (int j = 0; j <= unknowns; ++j) {
                normal[i][j] = scratch.normal[i][j];
            }
        }
        const float total = normal[0][0];
        for (int i = 0; i < unknowns; ++i) {
            normal[i][i] += 0.01F; // Holds back what a short arc leaves open.
            for (int below = i + 1; below < unknowns; ++below) {
                for (int j = below; j <= unknowns; ++j) {
                    normal[below][j] -= normal[i][below] / normal[i][i] * normal[i][j];
                }
            }
        }
        float change[unknowns] = {};
        for (int i = unknowns - 1; i >= 0; --i) {
            change[i] = normal[i][unknowns];
            for (int j = i + 1; j < unknowns; ++j) {
                change[i] -= normal[i][j] * change[j];
            }
            change[i] /= normal[i][i];
        }
        fit.radius += change[0];
        for (int axis = 0; axis < D; ++axis) {
            fit.voxel[axis] += change[axis + 1] / field.spacing[axis];
        }
        return total;
    }

    template <class Team>
    HOST_DEVICE void findSupport(const Fit& fit, Team team, Scratch& scratch) const {
        team.each(sectors, [&](int sector) {
            const float off = (scratch.distance[sector] - fit.radius) / toleranceOf(fit.radius);
            scratch.off[sector] = scratch.slope[sector] > 0 ? off * off : 1;
        });
        team.each(sectors, [&](int sector) {
            const auto holds = [&](int step) {
                const int other = (sector + step) & (sectors - 1);
                return scratch.off[other] < 1 &&
                       scratch.isReversed[other] == scratch.isReversed[sector];
            };
            // On a circle, chance crossings are left out by asking for three in a row.
            const bool isInRun =
                D == 3 || (holds(-1) ? holds(-2) || holds(1) : holds(1) && holds(2));
            scratch.isSupported[sector] = holds(0) && isInRun;
        });
    }

    /// Scores the traced fit, and adds it unless noise could have made it.
    HOST_DEVICE void judge(const Fit& fit, float bandRadius, const Scratch& scratch) const {
        Circle circle{fit.voxel, fit.radius, 0, static_cast<int>(fit.sign), {}, {}, 0, bandRadius};
        float visible = 0;
        float supported = 0;
        float slope = 0;
        float sharpness = 0;
        for (int sector = 0; sector < sectors; ++sector) {
            const std::uint32_t bit = 1U << sector % 32;
            if (scratch.isSupported[sector]) {
                circle.supported[sector / 32] |= bit;
                circle.score += (scratch.isReversed[sector] ? reversedWeight : 1) *
                                (1 - penalty * (scratch.off[sector] + scratch.turn[sector]));
                supported += 1;
                slope += scratch.slope[sector];
                sharpness += 1 / scratch.variance[sector];
            }
            if (scratch.isVisible[sector] || scratch.isSupported[sector]) {
                circle.visible[sector / 32] |= bit;
                visible += 1;
            }
        }
        circle.score /= std::max(visible, leastVisible * sectors);
        if (circle.score < lowestCircleScore) {
            return;
        }
        const float variance = supported / sharpness;
        circle.contrast = slope / supported * std::sqrt(variance);
        const float widths = fit.radius / std::sqrt(variance);
        const float patches = supported / sectors * (D == 2 ? widths : widths * widths / 2);
        if (slope / supported * std::sqrt(patches) > leastEvidence * noise) {
            // Blur draws a curved edge inwards.
            const float blur = std::min(variance - 0.5F, fit.radius * fit.radius / 4);
            circle.radius += (D - 1) * std::max(blur, 0.0F) / (2 * fit.radius);
            sink.add(&circle);
        }
    }

    template <class Team>
    HOST_DEVICE void settle(Fit fit, float bandRadius, Team team, Scratch& scratch) const {
        for (const float widening : {1.8F, 1.3F, 1.0F, 1.0F}) {
            const float tolerance = widening * toleranceOf(fit.radius);
            trace(fit, tolerance, team, scratch);
            sumEquations(fit, tolerance, team, scratch);
            const bool holds = improve(fit, scratch) > 0.15F * sectors &&
                               fit.radius > 0.75F * bandRadius && fit.radius < 2.3F * bandRadius;
            if (!holds) {
                return;
            }
            if (!known.holds<D>(fit.voxel, fit.radius + 1.3F * toleranceOf(fit.radius) + echoLength,
                                field.spacing)) {
                team.each(1, [&](int) { team.count(strays); });
                return;
            }
        }
        trace(fit, toleranceOf(fit.radius), team, scratch);
        if (allowsReversal) {
            trace({fit.voxel, fit.radius, -fit.sign}, toleranceOf(fit.radius), team, scratch, true);
        }
        review(fit, team, scratch);
        findSupport(fit, team, scratch);
        team.each(1, [&](int) { judge(fit, bandRadius, scratch); });
    }

    template <class Team>
    HOST_DEVICE void operator()(Index i, Team team, Scratch& scratch) const {
        const Centre centre = centres[i];
        team.each(sectors, [&](int sector) {
            scratch.rows[sector][0] = 1;
            for (int axis = 0; axis < D; ++axis) {
                scratch.rows[sector][axis + 1] = directions[sector][axis];
            }
        });
        surveyRadii(centre, team, scratch);
        // An octave has room for two rings that count as different.
        float taken = 0;
        for (int ring = 0; ring < 2; ++ring) {
            float radius = 0;
            int most = sectors / 2;
            for (int bin = 0; bin < radiusBins; ++bin) {
                const float own = radiusOfBin(centre, bin);
                if (scratch.support[bin] > most && std::abs(own - taken) > 0.2F * taken) {
                    most = scratch.support[bin];
                    radius = own;
                }
            }
            if (radius == 0) {
                return;
            }
            settle({centre.voxel, radius, centre.sign}, centre.bandRadius, team, scratch);
            taken = radius;
        }
    }
};

} // namespace voxcaliper::kernels::hough
