#pragma once

#include "engine/data/handle.h"
#include "engine/data/image.h"
#include "engine/data/table.h"

namespace voxcaliper {

/// How shapes are drawn.
struct Look {
    enum class Ends { Plain, Dots, Ticks, Arrow };
    enum class Caption { Beside, PlateAbove, PlateBelow };

    Rgb colour{0.94, 0.51, 1};
    double opacity = 1;
    /// In pixels on the screen.
    double width = 1.5;
    bool isDashed = false;
    bool isFilled = false;
    /// Of a polyline.
    Ends ends = Ends::Plain;
    Caption caption = Caption::Beside;
    /// With a name, the views' key lists it and counts its shapes.
    std::string name;
    /// Whether it only helps while working, and stays out of figures and the 3D view.
    bool isAid = false;
};

/// The outer corners of a box.
struct Bounds {
    Vec3 low{};
    Vec3 high{};

    bool operator==(const Bounds&) const = default;

    /// Each bit picks the high side of an axis.
    Vec3 corner(int bits) const {
        return {((bits & 1) != 0 ? high : low)[0], ((bits & 2) != 0 ? high : low)[1],
                ((bits & 4) != 0 ? high : low)[2]};
    }
    /// Calls `visit(from, to)` for each of the twelve.
    void forEachEdge(const auto& visit) const {
        for (int bits = 0; bits < 8; ++bits) {
            for (const int bit : {1, 2, 4}) {
                if ((bits & bit) == 0) {
                    visit(corner(bits), corner(bits | bit));
                }
            }
        }
    }
    /// The box around both.
    Bounds with(const Bounds& other) const;
    /// As much of the other as lies in this.
    Bounds clipped(const Bounds& other) const;
};

/// Around the voxels from `low` to `high`, inclusive.
Bounds boundsAround(const Voxel& low, const Voxel& high);
Bounds boundsOf(const Geometry& grid);

/// A polyline, or the rings of a polygon, whose inside and outside alternate.
struct Path {
    /// Which slices of a volume show it. With NearParts, each shows only what lies in it.
    enum class Reach { AnyPoint, AllPoints, NearParts, ThroughVolume };

    std::vector<std::vector<Vec3>> lines;
    Reach reach = Reach::AnyPoint;
    /// The voxel axis that it is seen along.
    int axis = 2;
    /// How far aside it goes for each voxel along that, as it runs through the volume.
    Vec3 lean{};

    /// Moves a point along that direction, to a depth on the axis.
    Vec3 slid(Vec3 point, double depth) const {
        point = point + lean * (depth - point.at(axis));
        point.at(axis) = depth;
        return point;
    }
};

struct Shapes;
using ShapesPtr = std::shared_ptr<const Shapes>;

/// Things of one form, each with a row of the table. Views, selection and files know objects only
/// as these. All places are voxel coordinates of `grid`.
struct Shapes {
    enum class Form { Points, Balls, Boxes, Polylines, Polygons, Labels };

    Form form = Form::Points;
    Geometry grid;
    /// Every form has them.
    std::vector<Vec3> centres;
    /// Of balls, in the grid's unit.
    std::vector<double> radii;
    /// Of boxes and labels.
    std::vector<Bounds> bounds;
    /// Of polylines and polygons. A box that has one is turned, and is drawn by it.
    std::vector<Path> paths;
    /// Of labels: the voxels of the first rows, which hold the values of the table's first column.
    ChannelPtr labels;
    Table table;

    std::vector<Look> looks = std::vector<Look>(1);
    /// Each shape's place among the looks; empty where all have the first.
    std::vector<std::uint16_t> lookOf;
    /// The columns whose cells are written beside each shape.
    std::vector<std::string> captions;
    /// A word that goes before those.
    std::string captionStart;
    /// They are drawn with these, but have no rows.
    std::vector<ShapesPtr> companions;
    /// Whether the first one is the place that a picture of the result should show.
    bool isHighlight = false;
    /// What the steps that made them hand on to each other.
    Handle details;
    /// Of labels: their names and colours, where they have any.
    std::shared_ptr<const Segmentation> segmentation;
    /// Of labels: the ends of each one's longest diameter, and of the longest in a slice. They are
    /// drawn on a selected one, and either list may be empty.
    std::array<std::vector<std::array<Vec3, 2>>, 2> diameters;

    std::size_t size() const { return centres.size(); }
    const Look& look(std::size_t row) const { return looks.at(lookOf.empty() ? 0 : lookOf[row]); }
    /// Also adds its centre, the mean of its points.
    void addPath(Path path);

    /// Of a ball, or else from the column "diameter"; 0 for a shape that has neither.
    double diameterOf(std::size_t row) const;
    double labelOf(std::size_t row) const { return table.columns().front().numberAt(row); }

    /// The shape that holds the point, or misses it by up to `slack` in the grid's unit. Of several
    /// it is the one whose outline is nearest.
    std::optional<std::size_t> at(const Vec3& voxel, double slack) const;
    /// A voxel of the shape near its centre, which itself may lie outside it.
    std::optional<Vec3> voxelWithin(std::size_t row) const;
    /// The shape that is nearest to being this one, if any is near enough to be taken for it.
    std::optional<std::size_t> find(const Vec3& centre, double diameter) const;

    /// These rows, in this order. -1 gives an empty one.
    Shapes subset(const std::vector<int>& rows) const;
    /// Roughly, in memory, and without the labels' voxels.
    Index bytes() const;
};

bool areAlikeInSize(double first, double second);

/// How much two things of these radii, this far apart, differ. Nothing where they are too unlike to
/// be one thing that was found twice.
std::optional<double> differenceOf(double apart, double firstRadius, double secondRadius);

/// The place below `count` with the lowest cost. `costOf` gives nothing for one that is out of the
/// question.
std::optional<std::size_t> cheapest(std::size_t count, const auto& costOf) {
    std::optional<std::size_t> best;
    double lowest = infinity;
    for (std::size_t i = 0; i < count; ++i) {
        if (const std::optional<double> cost = costOf(i); cost && *cost < lowest) {
            lowest = *cost;
            best = i;
        }
    }
    return best;
}

/// Where a closed line crosses this height of the voxel axis `down`, as rising places on `along`.
/// Pairs of them bound its inside.
std::vector<double> crossingsOf(const std::vector<Vec3>& ring, int along, int down, double height);

} // namespace voxcaliper
