#include "engine/data/text.h"
#include "engine/detections/shown.h"

#include <numbers>

namespace voxcaliper {

namespace shown_shapes {
namespace {

/// A true object differs by its dashes too, for those who cannot tell the colours apart.
Look lookOf(const ShownBox& box) {
    static const std::array<Look, 5> judged{
        {{.colour = {1, 1, 1}, .opacity = 0.47, .width = 1, .name = "Suppressed"},
         {.colour = {0.667, 0.698, 0.745}, .width = 2, .name = "Crowd, or not counted"},
         {.colour = {1, 0.839, 0.235}, .width = 2, .name = "Miss"},
         {.colour = {1, 0.329, 0.439}, .width = 2, .name = "False alarm"},
         {.colour = {0.157, 0.863, 0.667}, .width = 2, .name = "Hit"}}};
    Look look = box.look == ShownBox::Look::Unjudged
                    ? Look{.colour = labelColour(box.category + 1), .width = 2}
                    : judged.at(static_cast<int>(box.look));
    look.isDashed = std::isnan(box.score);
    // A miss often lies where a false alarm does, so its name goes below.
    look.caption = look.isDashed ? Look::Caption::PlateBelow : Look::Caption::PlateAbove;
    return look;
}

void addLook(Shapes& shapes, const Look& look) {
    shapes.lookOf.push_back(static_cast<std::uint16_t>(shapes.looks.size()));
    shapes.looks.push_back(look);
}

Path pathOf(const Polygon& rings) {
    Path path{.reach = Path::Reach::AllPoints};
    for (const kernels::Ring& ring : rings) {
        std::vector<Vec3>& line = path.lines.emplace_back();
        for (const auto& [x, y] : ring) {
            line.push_back({x, y, 0});
        }
    }
    return path;
}

} // namespace
} // namespace shown_shapes

Shapes shapesOver(const Review& review, const Item& item, const Geometry& grid,
                  std::vector<std::string>& notices) {
    using namespace shown_shapes;
    const ShownBoxes shown = boxesOver(review, item, grid.size);
    addNotices(notices, shown.notices);
    Shapes boxes{.form = Shapes::Form::Boxes, .grid = grid, .captions = {"class", "score"}};
    Shapes masks{.form = Shapes::Form::Polygons, .grid = grid};
    Shapes arrows{
        .form = Shapes::Form::Polylines,
        .grid = grid,
        .looks = {{.colour = {1, 1, 1}, .opacity = 0.47, .width = 1, .ends = Look::Ends::Arrow}}};
    std::vector<Column> columns{{"class"}, {.key = "score", .shownDigits = 2}, {"diameter"}};
    for (const ShownBox& box : shown.boxes) {
        const bool isSuppressed = box.look == ShownBox::Look::Suppressed;
        const Vec3 sides = box.high - box.low;
        const double filled = std::numbers::pi / (grid.isVolume() ? 6 : 4);
        boxes.centres.push_back((box.low + box.high) * 0.5);
        boxes.bounds.push_back({box.low, box.high});
        boxes.paths.push_back(box.corners.empty() ? Path() : pathOf({box.corners}));
        addLook(boxes, lookOf(box));
        columns[0].texts.push_back(isSuppressed ? "" : review.set().classes.at(box.category).name);
        columns[1].values.push_back(isSuppressed ? NAN : box.score);
        columns[2].values.push_back(
            grid.equivalentDiameter(filled * std::abs(sides[0] * sides[1] * sides[2])));
        if (isSuppressed) {
            arrows.addPath({{{{box.low[0], box.low[1], box.suppressor[2]}, box.suppressor}}});
        } else if (!box.outline.empty()) {
            masks.addPath(pathOf(box.outline));
            addLook(masks, {.colour = lookOf(box).colour, .width = 0, .isFilled = true});
        }
    }
    boxes.table = {shown.boxes.size(), std::move(columns)};
    boxes.companions = {std::make_shared<const Shapes>(std::move(arrows)),
                        std::make_shared<const Shapes>(std::move(masks))};
    return boxes;
}

} // namespace voxcaliper
