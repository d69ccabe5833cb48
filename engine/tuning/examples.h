#pragma once

#include "engine/graph/evaluator.h"
#include "engine/objects/round_objects.h"

/// The true objects that a user marks in one image at one time point, to tune settings by. They are
/// edits of no step, so they are stored and undone with the others, and outlast a change of task.
namespace voxcaliper {

struct Examples {
    /// In the main image's voxels. A radius of 0 is that of a click, which tells no size.
    std::vector<Ball> marks;
    /// Where all true objects are marked.
    std::optional<Roi> region;

    /// The marks but for those outside the region.
    std::vector<Ball> counted() const;
};

Examples examplesOf(const Item& item, const Geometry& grid);

void addExample(Item& item, const Ball& mark, const Geometry& grid);
/// By its place among the marks.
void removeExample(Item& item, std::size_t place);
/// A rectangle by two corners, in the slices across `axis`. It replaces the one before.
void setExampleRegion(Item& item, const Vec3& from, const Vec3& to, int axis = 2);
void clearExampleRegion(Item& item);
void clearExamples(Item& item);

/// The evaluator's item with a file's objects as its examples, and the whole image as their region.
/// It is a table of points, or anything that labelling imports.
Item withExamplesFrom(const std::filesystem::path& path, Evaluator& evaluator, const Device& cpu);

} // namespace voxcaliper
