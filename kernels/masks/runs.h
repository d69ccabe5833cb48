#pragma once

#include "kernels/combine/combine.h"

#include <algorithm>
#include <string_view>

/// Flat masks as COCO scans them: down each column in turn, so that pixel (x, y) has the position
/// x * height + y. Failures throw Error with a cause that completes "it has ...".
namespace voxcaliper::kernels {

/// The positions at which the scan enters and leaves the mask, strictly rising and even in number.
using Runs = std::vector<Index>;

/// Adds the positions from `from` to before `to`, which lie after all others.
inline void appendRun(Runs& runs, Index from, Index to) {
    if (from < to && !runs.empty() && runs.back() == from) {
        runs.back() = to;
    } else if (from < to) {
        runs.insert(runs.end(), {from, to});
    }
}

/// Calls `visit(x, top, end)` for each part of a run that lies in one column.
template <class Visit>
void forEachSpan(const Runs& runs, Index height, const Visit& visit) {
    for (std::size_t i = 0; i < runs.size(); i += 2) {
        for (Index x = runs[i] / height; x * height < runs[i + 1]; ++x) {
            visit(x, std::max(runs[i] - x * height, Index{0}),
                  std::min(runs[i + 1] - x * height, height));
        }
    }
}

bool holds(const Runs& runs, Index position);
Runs combineRuns(const Runs& first, const Runs& second, Combination how);
Index areaOf(const Runs& runs);
/// The x, y, width and height; all 0 for an empty mask.
std::array<Index, 4> boxOf(const Runs& runs, Index height);
/// Intersection over union, or over the first one's area where the second is a crowd.
double overlapOf(const Runs& first, const Runs& second, bool secondIsCrowd = false);
/// The face-connected piece at the position; empty where the mask is not there.
Runs pieceAt(const Runs& runs, Index height, Index position);

/// All of them, in the order of their first pixels.
std::vector<Runs> piecesOf(const Runs& runs, Index height);

/// The lengths of background and mask in turn, which add up to `pixels`.
std::vector<Index> countsOf(const Runs& runs, Index pixels);
Runs runsOf(const std::vector<Index>& counts, Index pixels);

/// COCO's string form of counts.
std::string compressCounts(const std::vector<Index>& counts);
std::vector<Index> expandCounts(std::string_view text);

} // namespace voxcaliper::kernels
