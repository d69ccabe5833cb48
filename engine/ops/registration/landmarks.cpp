#include "engine/ops/registration/landmarks.h"

#include "engine/ops/measures/mask_pair.h"
#include "kernels/runtime/error.h"

namespace voxcaliper {

std::vector<PointPair> landmarkPairs(const HandWork& landmarks, const Geometry& moving) {
    std::vector<PointPair> pairs;
    for (const Edit& edit : landmarks.edits) {
        if (edit.action == "landmark" && edit.points.size() == 2) {
            pairs.push_back(
                {landmarks.grid.positionOf(edit.points[1]), moving.positionOf(edit.points[0])});
        }
    }
    return pairs;
}

void checkScalesCompare(const Geometry& main, const Geometry& moving) {
    if (main.isCalibrated() != moving.isCalibrated()) {
        throw Error("Only one of the two images to register is calibrated, so their scales cannot "
                    "be compared. Calibrate the other (--spacing and --unit).");
    }
}

bool fixesRotation(std::span<const PointPair> pairs, const Geometry& main) {
    if (pairs.empty()) {
        return false;
    }
    const auto offsetOf = [&](const PointPair& pair) { return pair.from - pairs.front().from; };
    const Vec3 along = offsetOf(
        std::ranges::max(pairs, {}, [&](const PointPair& pair) { return length(offsetOf(pair)); }));
    return length(along) >= main.finestSpacing() &&
           (!main.isVolume() || std::ranges::any_of(pairs, [&](const PointPair& pair) {
               return length(cross(along, offsetOf(pair))) >= length(along) * main.finestSpacing();
           }));
}

Residuals residualsOf(std::span<const PointPair> pairs, const Geometry& main,
                      const std::function<Vec3(const Vec3&)>& back) {
    std::vector<std::pair<Vec3, Vec3>> ends;
    std::vector<double> residuals;
    double squares = 0;
    for (const PointPair& pair : pairs) {
        const Vec3 arrival = back(pair.to);
        const double residual = length(arrival - pair.from);
        ends.emplace_back(main.indexOf(pair.from), main.indexOf(arrival));
        residuals.push_back(residual < 1e-6 * main.finestSpacing() ? 0 : residual);
        squares += residuals.back() * residuals.back();
    }
    const auto count = static_cast<double>(pairs.size());
    return {{{"pairs", "Landmark pairs", count, ""},
             {"residual", "Residual, RMS", pairs.empty() ? NAN : std::sqrt(squares / count),
              main.unit}},
            std::make_shared<const Shapes>(distanceLines(main, ends, "Residual", residuals))};
}

} // namespace voxcaliper
