#include "engine/io/dicom/series.h"

#include <fmt/format.h>

namespace voxcaliper::io {

namespace {

/// Whether each gap is too wide to fill unasked: over four slices, by the thicker of its neighbours
/// or else the median gap. Thin slices that are all far apart lack nothing.
std::vector<bool> wideGapsAmong(const std::vector<double>& gaps, const Slices& slices) {
    std::vector<double> sorted = gaps;
    std::ranges::sort(sorted);
    std::vector<bool> isWide;
    for (std::size_t i = 0; i < gaps.size(); ++i) {
        const double thicker =
            std::max(slices[i].frame().thickness, slices[i + 1].frame().thickness);
        const double slice = thicker > 0 ? thicker : sorted[(sorted.size() - 1) / 2];
        isWide.push_back(gaps[i] > 4 * (slice + positionRounding) &&
                         gaps[i] > 1.5 * sorted.front());
    }
    return isWide;
}

/// Moves the slices together wherever some are missing, and returns how many places those are.
int closeGaps(const std::vector<double>& gaps, std::vector<bool> lacksSlices,
              std::vector<Vec3>& positions) {
    for (std::size_t i = 0; i < gaps.size(); ++i) {
        const double beside =
            std::max(i > 0 ? gaps[i - 1] : 0, i + 1 < gaps.size() ? gaps[i + 1] : 0);
        lacksSlices[i] = lacksSlices[i] || (beside > 0 && gaps[i] > 1.5 * beside);
    }
    const std::vector<Vec3> scanned = positions;
    // The narrowest gap never lacks any.
    double usual = gaps[std::ranges::find(lacksSlices, false) - lacksSlices.begin()];
    for (std::size_t i = 0; i < gaps.size(); ++i) {
        usual = lacksSlices[i] ? usual : gaps[i];
        positions[i + 1] = positions[i] + (scanned[i + 1] - scanned[i]) * (usual / gaps[i]);
    }
    return static_cast<int>(std::count(lacksSlices.begin(), lacksSlices.end(), true));
}

} // namespace

std::vector<Vec3> settleGaps(StackPlan& plan, const Answers& answers) {
    std::vector<Vec3> positions;
    std::vector<double> gaps;
    for (const DicomSlice& slice : plan.slices) {
        if (!positions.empty()) {
            gaps.push_back(dot(slice.frame().position - positions.back(), plan.grid.axes[2]));
        }
        positions.push_back(slice.frame().position);
    }
    const std::vector<bool> isWide = wideGapsAmong(gaps, plan.slices);
    if (const auto before = std::ranges::find(isWide, true) - isWide.begin();
        before < std::ssize(gaps)) {
        settle(answers, gapsDoubt(),
               fmt::format("There is a gap of {:.4g} mm after slice {} of its {}, so slices are "
                           "missing.",
                           gaps[before], before + 1, positions.size()));
    }
    const auto answer = answers.find(gapsDoubt().key);
    if (answer == answers.end() || answer->second != "close") {
        return positions;
    }
    if (const int closed = closeGaps(gaps, isWide, positions); closed > 0) {
        plan.grid.frame += closedGapsMark;
        plan.notices.push_back(fmt::format(
            "The gaps between its slices are closed, {} in all, which moves the slices above them.",
            closed));
    }
    return positions;
}

} // namespace voxcaliper::io
