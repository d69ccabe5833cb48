#pragma once

#include "kernels/masks/edge.h"
#include "kernels/masks/runs.h"

/// COCO's polygons, in which pixel (x, y) spans x to x + 1 and y to y + 1.
namespace voxcaliper::kernels {

using Point = std::array<double, 2>;
using Ring = std::vector<Point>;
/// The union of its rings, each of which is filled by the even-odd rule.
using Polygon = std::vector<Ring>;

/// Throws Error, with a cause that completes "it has ...", for one that cannot be rasterised in
/// bounded time and memory.
void checkPolygon(const Polygon& polygon, const Size3& size);

inline PolygonEdge edgeOf(const Ring& ring, std::size_t i, Index width) {
    const Point& to = ring[i + 1 < ring.size() ? i + 1 : 0];
    return {ring[i][0], ring[i][1], to[0], to[1], width};
}

/// Bit for bit as pycocotools does.
Runs rasterize(const Polygon& polygon, const Size3& size);

/// The corners of a box, in order.
inline Ring ringAround(double left, double top, double right, double bottom) {
    return {{left, top}, {right, top}, {right, bottom}, {left, bottom}};
}

/// The lowest and the highest of its vertices' coordinates.
std::array<Point, 2> extentOf(const Polygon& polygon);
/// The sum of its rings' areas.
double areaOf(const Polygon& polygon);

/// The polygon with its extent, of at least one pixel, stretched over `side` x `side` pixels.
Runs boxRelativeMask(Polygon polygon, Index side);

/// The rings of pixel corners around each face-connected piece and each hole.
struct Outline {
    Polygon outer;
    Polygon holes;
};
Outline outlineOf(const Runs& runs, Index height);

/// A polygon that rasterises to exactly this mask. One with holes is cut into strips that have
/// none.
Polygon exactPolygon(const Runs& runs, Index height);

/// Likewise as one ring, which goes to and from each further piece or hole along one line.
Ring exactRing(const Runs& runs, Index height);

/// Drops the vertices that lie within `tolerance` of what remains, but keeps at least three a ring.
Polygon simplified(const Polygon& polygon, double tolerance);

} // namespace voxcaliper::kernels
