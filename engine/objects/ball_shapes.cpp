#include "engine/objects/round_objects.h"

namespace voxcaliper {

namespace ball_shapes {
namespace {

using ObjectsPtr = std::shared_ptr<const RoundObjects>;

constexpr int float32Digits = 7;

/// Its cells are worked out when they are read, since a drag shows only a few rows of each table.
Table tableOf(const ObjectsPtr& objects) {
    const Geometry& grid = objects->grid;
    std::vector<Column> columns;
    const auto add = [&](Column column, const auto& cellOf) {
        column.digits = float32Digits;
        column.cellOf = [objects, cellOf](std::size_t row) -> Cell {
            return cellOf(objects->balls[row], *objects);
        };
        columns.push_back(std::move(column));
    };
    add({"id", "Id"}, [](const Ball& ball, const RoundObjects& all) {
        return static_cast<double>(&ball - all.balls.data() + 1);
    });
    for (int axis = 0; axis < 3; ++axis) {
        add({{"xyz"[axis]}}, [axis](const Ball& ball, auto&) { return ball.centre[axis] + 0.0; });
    }
    add({"radius", "Radius", grid.unit}, [](const Ball& ball, auto&) { return ball.radius; });
    add({"diameter", "Diameter", grid.unit},
        [](const Ball& ball, auto&) { return 2 * ball.radius; });
    add({.key = "score", .label = "Score", .shownDigits = 2, .blank = "manual"},
        [](const Ball& ball, auto&) { return ball.score; });
    add({grid.isVolume() ? "volume" : "area"},
        [](const Ball& ball, const RoundObjects& all) { return all.volumeOf(ball); });
    for (int axis = 0; axis < 3; ++axis) {
        add({std::string("physical_") + "xyz"[axis]},
            [axis](const Ball& ball, const RoundObjects& all) {
                return all.grid.positionOf(ball.centre)[axis] + 0.0;
            });
    }
    columns.push_back(constantColumn("unit", grid.unit));
    add({"polarity"},
        [](const Ball& ball, auto&) { return std::array{"dark", "", "bright"}.at(ball.sign + 1); });
    add({"region", "Region"},
        [](const Ball& ball, auto&) { return ball.region > 0 ? 1.0 * ball.region : NAN; });
    add({"manual"}, [](const Ball& ball, auto&) { return ball.isManual() ? 1.0 : 0.0; });

    std::vector<std::string> shown{"id", "diameter", "score", "x", "y"};
    if (grid.isVolume()) {
        shown.emplace_back("z");
    }
    if (!objects->regions.empty()) {
        shown.emplace_back("region");
    }
    Table table(objects->balls.size(), std::move(columns));
    table.showOnly(std::move(shown));
    return table;
}

Shapes ringsOf(const std::vector<Ball>& balls, const Geometry& grid, std::vector<Look> looks) {
    Shapes shapes{.form = Shapes::Form::Balls, .grid = grid, .looks = std::move(looks)};
    shapes.centres.reserve(balls.size());
    shapes.radii.reserve(balls.size());
    for (const Ball& ball : balls) {
        shapes.centres.push_back(ball.centre);
        shapes.radii.push_back(ball.radius);
        shapes.lookOf.push_back(ball.isManual() && shapes.looks.size() > 1 ? 1 : 0);
    }
    return shapes;
}

Shapes countedAmong(const Shapes& others, const std::vector<Ball>& balls) {
    std::vector<int> rows(balls.size());
    std::ranges::transform(balls, rows.begin(), &Ball::detection);
    Shapes counted = others.subset(rows);
    std::ranges::transform(balls, counted.centres.begin(), &Ball::centre);
    return counted;
}

} // namespace
} // namespace ball_shapes

std::shared_ptr<const RoundObjects> roundObjectsOf(const ShapesPtr& shapes) {
    if (auto own = shapes->details.as<RoundObjects>()) {
        return own;
    }
    RoundObjects objects{.grid = shapes->grid, .others = shapes};
    for (std::size_t row = 0; row < shapes->size(); ++row) {
        objects.balls.push_back({.centre = shapes->centres[row],
                                 .radius = shapes->diameterOf(row) / 2,
                                 .score = 1,
                                 .detection = static_cast<int>(row)});
    }
    return std::make_shared<const RoundObjects>(std::move(objects));
}

ShapesPtr shapesOf(RoundObjects objects) {
    using namespace ball_shapes;
    const auto all = std::make_shared<const RoundObjects>(std::move(objects));
    Shapes shapes = all->others
                        ? countedAmong(*all->others, all->balls)
                        : ringsOf(all->balls, all->grid, {{{0.16, 0.86, 0.96}}, {{1, 0.64, 0.16}}});
    if (!all->others) {
        shapes.table = tableOf(all);
    }
    if (!all->others && !all->leftOut.empty()) {
        const Look faint{.colour = {0.75, 0.78, 0.82}, .opacity = 0.55, .isAid = true};
        shapes.companions.push_back(
            std::make_shared<const Shapes>(ringsOf(all->leftOut, all->grid, {faint})));
    }
    if (!all->regions.empty()) {
        shapes.companions.push_back(
            std::make_shared<const Shapes>(shapesOf(all->regions, all->grid)));
    }
    shapes.details = {
        all, Index{sizeof(Ball)} *
                 (std::ssize(all->balls) + std::ssize(all->suppressed) + std::ssize(all->leftOut))};
    return std::make_shared<const Shapes>(std::move(shapes));
}

} // namespace voxcaliper
