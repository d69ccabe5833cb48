#pragma once

#include "engine/data/geometry.h"
#include "kernels/runtime/device.h"

#include <map>

namespace voxcaliper {

/// An object at one time point.
struct Sighting {
    int time = 0;
    Vec3 position{};
    /// 0 where they are not known.
    double diameter = 0;
    double volume = 0;
};

struct LinkRules {
    /// The furthest that an object moves from one sighting to the next.
    double reach = 0;
    /// How many time points in a row it may be missed.
    int gap = 0;
    bool divides = false;
    /// What the user has decided: a sighting's forerunner, or -1 for none.
    std::map<int, int> fixed;
};

/// Each sighting's forerunner, or -1, in the manner of Jaqaman et al. (2008): the cheapest links
/// between neighbouring time points, then across gaps, then divisions. The sightings are in the
/// order of their times.
std::vector<int> forerunnersOf(const std::vector<Sighting>& sightings, const LinkRules& rules,
                               const Device& cpu);

} // namespace voxcaliper
