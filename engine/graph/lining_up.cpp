#include "engine/graph/lining_up.h"

#include <fmt/format.h>

namespace voxcaliper {

bool mayLackPlaceOf(const Geometry& a, const Geometry& b) {
    if (a.size != b.size || !a.spacingIsKnown[0] || !b.spacingIsKnown[0] || a.origin != Vec3{}) {
        return false;
    }
    const double ratio = unitRatio(b, a);
    bool isOnes = true;
    bool isAlike = true;
    double extent = infinity;
    for (int axis = 0; axis < (a.isVolume() ? 3 : 2); ++axis) {
        if (std::abs(a.axes[axis][axis]) != 1) {
            return false;
        }
        isOnes = isOnes && a.spacing[axis] == 1;
        isAlike = isAlike && std::abs(b.spacing[axis] * ratio / a.spacing[axis] - 1) < 1e-3;
        extent = std::min(extent, static_cast<double>(a.size[axis]) * a.spacing[axis]);
    }
    return isAlike ? length(b.centre() * ratio - a.centre()) > extent / 3 : isOnes;
}

Answers answersOf(const std::vector<Source>& sources) {
    Answers all;
    for (const Source& source : sources) {
        all.insert(source.options.answers.begin(), source.options.answers.end());
    }
    return all;
}

bool matchesVoxels(const std::vector<Source>& sources, const Source& lacking, const Source& other) {
    return settle(answersOf(sources), matchDoubt(),
                  fmt::format("\"{}\" has as many voxels as \"{}\", but not its spacing or "
                              "position. It may have been saved without them.",
                              lacking.name(), other.name())) == "voxels";
}

void checkFramesAgree(const Answers& answers, const Geometry& a, const Geometry& b) {
    if (!a.frame.empty() && !b.frame.empty() && a.frame != b.frame) {
        settle(answers, frameDoubt(),
               "The two images come from scans with different frames of reference, so their "
               "positions may not match. You can register them with landmarks.");
    }
}

void checkSizesAgree(const Answers& answers, const Geometry& a, const Geometry& b) {
    if (!a.spacingIsKnown[0] && !b.spacingIsKnown[0] && a.size != b.size) {
        settle(answers, frameDoubt(),
               "The two images differ in size and have no spacing, so one may have been resized or "
               "cropped. As they are, their top left corners lie on each other.");
    }
}

bool lacksSliceSpacing(const Geometry& grid) {
    return grid.isVolume() && grid.isCalibrated() && grid.spacingIsKnown[0] &&
           !grid.spacingIsKnown[2];
}

void checkSliceSpacing(const Geometry& grid) {
    if (lacksSliceSpacing(grid)) {
        throw Error(fmt::format("The file does not say how far apart its slices are, so lengths "
                                "cannot be measured. Calibrate it (--spacing {:.6g},{:.6g},Z).",
                                grid.spacing[0], grid.spacing[1]));
    }
}

} // namespace voxcaliper
