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
    /// With none it gets a fresh one.
    std::optional<std::string> category = "";
    bool erases = false;
    /// Whether it keeps out of other objects.
    bool locksOthers = false;
    /// Whether it takes its voxels from other objects, if it may enter them.
    bool takesFromOthers = false;
    /// Whether a new object that is a polygon is a box alone.
    bool isBox = false;
};

/// Returns the object that it changed or made, if that is still there. One that has lost its last
/// voxel goes.
std::optional<std::size_t> applyStroke(Segments& segments, const Stroke& stroke);

/// Those of the current item.
Segments segmentsIn(const Document& document);
void setSegments(Document& document, Segments segments);

/// Adds a class named "Segment" and a number, or takes such a one that no object has. Returns its
/// id.
std::string freshCategory(Segments& segments);

/// The mask without the other objects that lie wholly in it, such as a lesion in its organ.
Slices sparingWholeObjects(Slices mask, const Labelling& labelling, std::optional<std::size_t> own);

/// The union of all objects, or of all but one.
Slices voxelsOfAll(const Labelling& labelling, std::optional<std::size_t> except = {});

/// The objects that hold the voxel, smallest first.
std::vector<std::size_t> objectsAt(const Labelling& labelling, const Voxel& voxel);

/// Throws Error where any image has an object of it.
void removeCategory(Document& document, const std::string& id);

} // namespace voxcaliper
