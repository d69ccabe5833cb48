#pragma once

#include "engine/annotations/annotation.h"
#include "engine/graph/document.h"

/// Changes by hand to the current item's objects, which are named by their places in its list.
namespace voxcaliper {

struct Stroke {
    Shape shape;
    /// The size of the image that it was drawn on.
    Size3 size;
    /// The object that it changes. Without one it makes an object, or erases from all.
    std::optional<std::size_t> object;
    /// Of a new object. Where there is no such class, it gets the first, or one named "object".
    std::string category;
    bool erases = false;
    /// Whether it keeps out of other objects.
    bool locksOthers = false;
};

/// Returns the object that it changed or made, if that is still there. One that has lost its last
/// voxel goes.
std::optional<std::size_t> applyStroke(Document& document, const Stroke& stroke);

/// The union of all objects, or of all but one.
Slices voxelsOfAll(const Labelling& labelling, std::optional<std::size_t> except = {});

/// The objects that hold the voxel, smallest first.
std::vector<std::size_t> objectsAt(const Labelling& labelling, const Voxel& voxel);

/// Throws Error where any image has an object of it.
void removeCategory(Document& document, const std::string& id);

} // namespace voxcaliper
