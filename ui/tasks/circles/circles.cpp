#include "ui/panels/object_card.h"
#include "ui/session/object_selection.h"
#include "ui/shell/workbench.h"
#include "ui/tasks/circles/ball_tool.h"
#include "ui/tasks/tasks.h"
#include "ui/tools/tool_box.h"
#include "ui/views/shape_painter.h"
#include "ui/views/view_grid.h"
#include "ui/widgets/widgets.h"
#include <QPainter>
#include <bit>

namespace voxcaliper::ui {

// The tools for round objects, and why the selected one was found.
namespace circles {
namespace {

/// Null for other shapes.
std::shared_ptr<const RoundObjects> circlesIn(const Shapes& shapes) {
    return shapes.form == Shapes::Form::Balls ? shapes.details.as<RoundObjects>() : nullptr;
}

int countOf(const kernels::RimBits& bits) {
    return std::popcount(bits[0]) + std::popcount(bits[1]) + std::popcount(bits[2]) +
           std::popcount(bits[3]);
}

QString rivalsOf(const RoundObjects& objects, const Ball& ball) {
    constexpr int mostListed = 2;
    QStringList rivals;
    int count = 0;
    for (const Ball& rival : objects.suppressed) {
        if (rival.suppressor == ball.detection && count++ < mostListed) {
            rivals << ObjectCard::tr("diameter %1, score %2")
                          .arg(formatQuantity(2 * rival.radius, objects.grid.unit, 3),
                               formatNumber(rival.score, 2));
        }
    }
    return count == 0 ? ObjectCard::tr("It suppressed no other circle.")
                      : ObjectCard::tr("Circles that it suppressed (dashed): %1, with %2.")
                            .arg(count)
                            .arg(rivals.join("; ") + (count > mostListed ? "; \u2026" : ""));
}

QString explain(const Shapes& shapes, std::optional<std::size_t> row) {
    const auto objects = circlesIn(shapes);
    if (!objects || !row) {
        return objects ? ObjectCard::tr("Click an object, a table row or a histogram bar to see "
                                        "why the object was found.")
                       : "";
    }
    const Ball& ball = objects->balls.at(*row);
    QStringList lines{ObjectCard::tr("Object %1, %2 across.")
                          .arg(*row + 1)
                          .arg(formatQuantity(2 * ball.radius, objects->grid.unit))};
    if (ball.isManual()) {
        return lines.front() + '\n' + ObjectCard::tr("Placed by hand.");
    }
    lines << ObjectCard::tr("Score %1.").arg(formatNumber(ball.score, 2));
    if (const int visible = countOf(ball.visible); visible > 0) {
        lines.back() +=
            ' ' + ObjectCard::tr(
                      "Of the %1 parts of its rim inside the image, %2 lie on an edge (green).")
                      .arg(visible)
                      .arg(countOf(ball.supported));
    }
    return (lines << rivalsOf(*objects, ball)).join('\n');
}

QColor supportAt(const Ball& ball, const Vec3& outwards, const Geometry& grid) {
    const Vec3 along{dot(outwards, grid.axes[0]), dot(outwards, grid.axes[1]),
                     dot(outwards, grid.axes[2])};
    const auto& directions = kernels::rimDirections(grid.isVolume());
    const auto nearest = std::ranges::max_element(directions, {}, [&](const auto& direction) {
        return dot(along, {direction[0], direction[1], direction[2]});
    });
    const auto sector = static_cast<int>(nearest - directions.begin());
    return kernels::hasBit(ball.supported, sector) ? QColor(96, 240, 96)
           : kernels::hasBit(ball.visible, sector) ? QColor(255, 72, 72)
                                                   : QColor(Qt::white);
}

/// Paints the selected circle's rim by its support, and those that it suppressed.
class Evidence : public Tool {
public:
    using Tool::Tool;

    void paint(QPainter& painter, const Slice& slice) const override {
        const std::optional<std::size_t> row = selection_.index();
        const auto objects =
            views_.shows(selection_.shapes()) ? circlesIn(*selection_.shapes()) : nullptr;
        if (!objects || !row) {
            return;
        }
        const Ball& ball = objects->balls.at(*row);
        Shapes rivals{.form = Shapes::Form::Balls,
                      .grid = objects->grid,
                      .looks = {{.colour = {1, 0.878, 0.47}, .width = 1.2, .isDashed = true}}};
        for (const Ball& rival : objects->suppressed) {
            if (rival.suppressor == ball.detection) {
                rivals.centres.push_back(rival.centre);
                rivals.radii.push_back(rival.radius);
            }
        }
        paintShapes(painter, slice, rivals);
        const Vec3 centre =
            slice.grid.positionOf(carriedOver(ball, objects->grid, slice.grid).centre);
        const QPolygonF rim = rimOf(slice, objects->grid, ball.centre, ball.radius);
        for (int i = 1; i < rim.size(); ++i) {
            const Vec3 outwards = slice.positionAt((rim[i - 1] + rim[i]) / 2) - centre;
            painter.setPen(
                QPen(supportAt(ball, outwards, objects->grid), 3, Qt::SolidLine, Qt::RoundCap));
            painter.drawLine(rim[i - 1], rim[i]);
        }
    }
};

} // namespace
} // namespace circles

void addCircles(Workbench& bench) {
    bench.tools->addGesture("balls", makeTool<BallTool>);
    bench.tools->addGesture("size", makeTool<SizeTool>);
    bench.tools->addBesidePointer(makeTool<circles::Evidence>(bench.tools->site()));
    bench.objectCard->addExplainer(circles::explain);
}

} // namespace voxcaliper::ui
