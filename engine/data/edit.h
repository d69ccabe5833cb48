#pragma once

#include "engine/data/facing.h"

namespace voxcaliper {

/// One piece of work by hand. It is anchored to a place, because the next slider move renumbers
/// objects, and in the main image's voxels, so that it stays there when that is calibrated.
struct Edit {
    /// The step that it belongs to, or the name of work that several steps share.
    std::string step;
    /// A verb that the step's operation knows.
    std::string action;
    std::vector<Vec3> points;
    /// In voxels along x.
    double radius = 0;
    /// Across the slice that it was drawn in.
    int axis = 2;
    /// The time point that it holds for; all of them when absent.
    std::optional<int> time;
    /// What places cannot say, such as painted voxels, in a form that the operation reads.
    std::optional<std::string> data;
    /// Of that slice, where it is oblique.
    std::optional<Vec3> slope;

    bool operator==(const Edit&) const = default;

    Facing facing() const { return {axis, slope.value_or(Vec3{})}; }
    /// As drawn in a plane that faces this way.
    Edit facing(const Facing& plane) const;
};

/// What a port for hand work gets: the edits that hold now, in the order that they were made.
struct HandWork {
    /// The main image's.
    Geometry grid;
    std::vector<Edit> edits;
};

/// The same on another grid, such as that of a step that follows a crop.
Edit carriedOver(Edit edit, const Geometry& from, const Geometry& to);

} // namespace voxcaliper
