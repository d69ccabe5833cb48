#pragma once

#include "kernels/masks/polygons.h"

#include <map>

namespace voxcaliper {

using kernels::Polygon;
using kernels::Runs;

/// A mask by its slices along z, none of which is empty. Copies share them, so a change to a volume
/// costs only the slices that it touches.
using Slices = std::map<Index, std::shared_ptr<const Runs>>;

void setSlice(Slices& slices, Index z, Runs runs);
/// The only slice of a 2D mask.
Slices slicesOf(Runs runs);
const Runs& sliceOf(const Slices& slices, Index z);
Slices combined(Slices first, const Slices& second, kernels::Combination how);
Index voxelsOf(const Slices& slices);
/// Its time follows the first, however large the second is.
Index sharedVoxels(const Slices& first, const Slices& second);
bool haveSameVoxels(const Slices& a, const Slices& b);

/// An object's polygon, in a 2D image, or else its voxels. It never changes, and copies are cheap.
class Shape {
public:
    Shape() : Shape(Slices()) {}
    explicit Shape(Polygon polygon);
    explicit Shape(Slices slices);

    bool operator==(const Shape& other) const;

    /// Empty for voxels.
    const Polygon& polygon() const { return parts_->polygon; }
    /// Empty for a polygon.
    const Slices& slices() const { return parts_->slices; }
    /// Of either kind.
    Slices voxels(const Size3& size) const;
    /// Differs for every shape that this process has made.
    std::uint64_t serial() const { return parts_->serial; }

private:
    struct Parts {
        Polygon polygon;
        Slices slices;
        std::uint64_t serial;
    };
    std::shared_ptr<const Parts> parts_;
};

/// Shapes as projects store them: a ring as "x y x y ...", and a slice as COCO's string of counts.
/// What reads them throws Error with a cause that completes "it has ...".
std::string formatRing(const kernels::Ring& ring);
kernels::Ring parseRing(std::string_view text);
std::string formatRuns(const Runs& runs, const Size3& size);
Runs parseRuns(std::string_view text, const Size3& size);

/// What a mask head trains on: the object's box, stretched over `side` x `side` pixels.
Runs boxRelativeMask(const Shape& shape, const Size3& size, Index slice, Index side);

} // namespace voxcaliper
