#include "ui/views/shape_painter.h"
#include "engine/data/grids.h"
#include "ui/views/annotations.h"
#include "ui/widgets/widgets.h"
#include <QPainter>
#include <QPainterPath>
#include <numbers>

namespace voxcaliper::ui {

namespace shape_painter {
namespace {

using Form = Shapes::Form;

constexpr QColor dark(11, 13, 16);
/// Beyond this many, captions would hide the picture and wide lines take too long.
constexpr std::size_t mostCaptioned = 60;

QColor inkOf(const Look& look) {
    QColor ink = toColour(look.colour);
    ink.setAlphaF(static_cast<float>(look.opacity));
    return ink;
}

QPen penOf(const Look& look, double width) {
    return {inkOf(look), width, look.isDashed ? Qt::DashLine : Qt::SolidLine, Qt::FlatCap,
            Qt::MiterJoin};
}

/// Turns the shapes into lines on the screen.
class Cutter {
public:
    using Lines = QList<QPolygonF>;

    Cutter(const Slice& slice, const Shapes& shapes)
        : slice_(slice), shapes_(shapes), isOnMainGrid_(shareVoxels(shapes.grid, slice.grid)),
          facing_(slice.facing()), reach_(slice.reach()) {}

    /// None where the slice misses it.
    Lines linesOf(std::size_t row) const {
        switch (shapes_.form) {
        case Form::Points:
            return crossAt(shapes_.centres[row]);
        case Form::Balls:
            if (const QPolygonF rim =
                    rimOf(slice_, shapes_.grid, shapes_.centres[row], shapes_.radii[row]);
                !rim.isEmpty()) {
                return {rim};
            }
            return {};
        case Form::Boxes:
        case Form::Labels:
            return frameOf(row);
        default:
            return linesOf(shapes_.paths[row]);
        }
    }

private:
    Vec3 onMain(const Vec3& voxel) const {
        return isOnMainGrid_ ? voxel : carriedOver(voxel, shapes_.grid, slice_.grid);
    }
    QPointF pixelOf(const Vec3& voxel) const { return slice_.pixelOfVoxel(onMain(voxel)); }
    double heightOf(const Vec3& voxel) const {
        return slice_.heightOf(slice_.grid.positionOf(onMain(voxel)));
    }
    bool liesInSlice(const Vec3& voxel) const { return std::abs(heightOf(voxel)) <= reach_; }

    Lines crossAt(const Vec3& voxel) const {
        const QPointF arm(shapes_.size() > mostCaptioned ? 2 : 6, 0);
        const QPointF middle = pixelOf(voxel);
        if (!liesInSlice(voxel)) {
            return {};
        }
        return {{middle - arm, middle + arm},
                {middle - arm.transposed(), middle + arm.transposed()}};
    }

    Lines frameOf(std::size_t row) const {
        const Vec3 low = onMain(shapes_.bounds[row].low);
        const Vec3 high = onMain(shapes_.bounds[row].high);
        if (slice_.isTurned()) {
            const QPolygonF cut = cutOf(slice_, {low, high});
            return cut.isEmpty() ? Lines() : Lines{cut};
        }
        const QRectF frame =
            QRectF(slice_.pixelOfVoxel(low), slice_.pixelOfVoxel(high)).normalized();
        // One that lies between two slices' centres shows in the nearer.
        const int axis = facing_.axis;
        const double index = slice_.grid.indexOf(slice_.centre).at(axis);
        const double middle = std::round((low.at(axis) + high.at(axis)) / 2);
        if ((index - low.at(axis)) * (index - high.at(axis)) > 0 &&
            std::abs(index - middle) >= 0.5) {
            return {};
        }
        if (!shapes_.paths.empty() && !shapes_.paths[row].lines.empty()) {
            return linesOf(shapes_.paths[row]);
        }
        const double room = shapes_.form == Form::Labels ? 3 : 0;
        const QRectF seen =
            frame.adjusted(-room, -room, room, room) & slice_.area.adjusted(-50, -50, 50, 50);
        return seen.isNull() ? Lines() : Lines{QPolygonF(seen)};
    }

    Lines linesOf(const Path& path) const {
        const auto points = path.lines | std::views::join;
        const auto isIn = std::bind_front(&Cutter::liesInSlice, this);
        if (path.reach == Path::Reach::NearParts && slice_.grid.isVolume()) {
            return nearPartsOf(path);
        }
        const bool isThrough = path.reach == Path::Reach::ThroughVolume && slice_.grid.isVolume();
        if (isThrough && !isSeenAlong(path)) {
            return wallsOf(path);
        }
        if ((path.reach == Path::Reach::AnyPoint && std::ranges::none_of(points, isIn)) ||
            (path.reach == Path::Reach::AllPoints && !std::ranges::all_of(points, isIn))) {
            return {};
        }
        Lines lines;
        for (const std::vector<Vec3>& line : path.lines) {
            QPolygonF pixels;
            for (const Vec3& point : line) {
                pixels << pixelOf(isThrough ? slidOntoSlice(path, point) : point);
            }
            if (!line.empty()) {
                lines << (shapes_.form == Form::Polylines ? pixels
                                                          : pixels << QPointF(pixels.front()));
            }
        }
        return lines;
    }

    Lines nearPartsOf(const Path& path) const {
        Lines parts;
        for (const std::vector<Vec3>& line : path.lines) {
            bool isJoined = false;
            for (std::size_t i = 1; i < line.size(); ++i) {
                const auto [low, high] = std::minmax({heightOf(line[i - 1]), heightOf(line[i])});
                const bool isNear = low <= reach_ && high >= -reach_;
                if (isNear && !isJoined) {
                    parts << QPolygonF{pixelOf(line[i - 1])};
                }
                if (isNear) {
                    parts.back() << pixelOf(line[i]);
                }
                isJoined = isNear;
            }
        }
        return parts;
    }

    /// How far towards the viewer a path's prism comes with each voxel along its axis.
    double riseOf(const Path& path) const { return heightOf(path.slid({}, 1)) - heightOf({}); }

    bool isSeenAlong(const Path& path) const {
        return std::abs(riseOf(path)) >
               0.05 * slice_.grid.distance(onMain({}), onMain(path.slid({}, 1)));
    }

    Vec3 slidOntoSlice(const Path& path, const Vec3& point) const {
        return path.slid(point, point.at(path.axis) - heightOf(point) / riseOf(path));
    }

    /// Seen from the side, a polygon that runs through the volume is the walls of its prism.
    Lines wallsOf(const Path& path) const {
        const double last = static_cast<double>(shapes_.grid.size.at(path.axis)) - 0.5;
        Lines lines;
        for (const std::vector<Vec3>& ring : path.lines) {
            for (Vec3 from = ring.back(); const Vec3& to : ring) {
                if ((heightOf(from) > 0) != (heightOf(to) > 0)) {
                    const Vec3 wall =
                        from + (to - from) * (heightOf(from) / (heightOf(from) - heightOf(to)));
                    lines << QPolygonF{pixelOf(path.slid(wall, -0.5)),
                                       pixelOf(path.slid(wall, last))};
                }
                from = to;
            }
        }
        return lines;
    }

    const Slice& slice_;
    const Shapes& shapes_;
    bool isOnMainGrid_;
    Facing facing_;
    double reach_;
};

/// Of one pixel, across the line from its first point to its last, and pointing up.
QPointF sideOf(const QPolygonF& line) {
    const QLineF normal = QLineF(line.front(), line.back()).normalVector().unitVector();
    const QPointF side = line.front() == line.back() ? QPointF(0, -1) : normal.p2() - normal.p1();
    return side.y() > 0 ? -side : side;
}

void addEnds(Cutter::Lines& lines, Look::Ends ends) {
    const QPolygonF line = lines.front();
    if (ends == Look::Ends::Ticks) {
        for (const QPointF& end : {line.front(), line.back()}) {
            lines << QPolygonF{end - 5 * sideOf(line), end + 5 * sideOf(line)};
        }
    } else if (QLineF barb(line.back(), line.front());
               ends == Look::Ends::Arrow && barb.length() > 4) {
        barb.setLength(5);
        for (const double turn : {25, -50}) {
            barb.setAngle(barb.angle() + turn);
            lines << QPolygonF{barb.p1(), barb.p2()};
        }
    }
}

/// Where there are few, a dark edge keeps a line in sight on any image.
void paintLines(QPainter& painter, Cutter::Lines lines, const Look& look, bool areFew) {
    if (look.isFilled) {
        QPainterPath inside;
        std::ranges::for_each(lines, [&](const QPolygonF& ring) { inside.addPolygon(ring); });
        QColor fill = inkOf(look);
        fill.setAlpha(70);
        painter.fillPath(inside, fill);
    }
    addEnds(lines, look.ends);
    const auto draw = [&](const QPen& pen) {
        painter.setPen(pen);
        std::ranges::for_each(lines, [&](const QPolygonF& line) { painter.drawPolyline(line); });
    };
    if (areFew && look.width > 1) {
        draw(QPen(QColor(11, 13, 16, 140), look.width + 2, Qt::SolidLine, Qt::FlatCap,
                  Qt::MiterJoin));
    }
    draw(penOf(look, areFew ? look.width : std::min(look.width, 1.0)));
    if (look.ends == Look::Ends::Dots) {
        painter.setPen(QPen(dark, 1));
        for (const auto& [end, colour] : {std::pair{lines.front().back(), QColor(255, 217, 77)},
                                          {lines.front().front(), inkOf(look)}}) {
            painter.setBrush(colour);
            painter.drawEllipse(end, 3.5, 3.5);
        }
    }
}

QString captionOf(const Shapes& shapes, std::size_t row) {
    QStringList words{QString::fromStdString(shapes.captionStart)};
    for (const std::string& key : shapes.captions) {
        if (const Column* column = shapes.table.find(key);
            column != nullptr && formatCell(*column, row) != formatNumber(NAN)) {
            words << formatCell(*column, row) +
                         (column->unit.empty() ? "" : ' ' + formatUnit(column->unit));
        }
    }
    words.removeAll("");
    return words.join(' ');
}

/// Unless it would cover one of those `written` before.
void paintPlate(QPainter& painter, const QRectF& frame, const QString& text, const Look& look,
                QRegion& written) {
    const QSizeF size(painter.fontMetrics().horizontalAdvance(text) + 6, 15);
    const QRectF plate(look.caption == Look::Caption::PlateBelow
                           ? frame.bottomLeft()
                           : frame.topLeft() - QPointF(0, size.height()),
                       size);
    if (!written.intersects(plate.toRect())) {
        written += plate.toRect();
        painter.fillRect(plate, inkOf(look));
        painter.setPen(dark);
        painter.drawText(plate, Qt::AlignCenter, text);
    }
}

void paintBeside(QPainter& painter, const QPolygonF& line, const QString& text,
                 const Shapes& shapes, const Look& look, const Slice& slice) {
    const QRectF& area = slice.area;
    if (look.ends == Look::Ends::Ticks) {
        const QPointF up = sideOf(line);
        paintCaption(
            painter, slice,
            {line.boundingRect().center() + QPointF(34 * up.x(), 14 * up.y()), QSizeF(0, 0)},
            Qt::AlignCenter, text);
    } else if (shapes.form == Form::Polygons) {
        const QPointF top =
            std::ranges::min(line, {}, [](const QPointF& p) { return p.y() + p.x() / 1000; });
        paintCaption(painter, slice, {top + QPointF(6, 3), QSizeF(0, 0)},
                     Qt::AlignLeft | Qt::AlignTop, text);
    } else { // Above and to the right, unless the area ends there.
        const QRectF around = line.boundingRect().adjusted(-12, -8, 12, 8);
        const QSizeF size = QFontMetricsF(painter.font()).size(0, text);
        const bool fitsRight = around.right() + size.width() < area.right();
        const bool fitsAbove = around.top() - size.height() > area.top();
        paintCaption(painter, slice,
                     {QPointF(fitsRight ? around.right() : around.left() - size.width(),
                              fitsAbove ? around.top() - size.height() : around.bottom()),
                      size},
                     Qt::AlignCenter, text);
    }
}

/// The one that leaves the slice is dashed.
void paintDiameters(QPainter& painter, const Slice& slice, const Shapes& shapes, std::size_t row) {
    for (std::size_t kind = 0;
         kind < shapes.diameters.size() && row < shapes.diameters.at(kind).size(); ++kind) {
        std::vector<Vec3> ends;
        for (const Vec3& end : shapes.diameters.at(kind)[row]) {
            ends.push_back(carriedOver(end, shapes.grid, slice.grid));
        }
        const bool isInSlice = std::ranges::all_of(ends, std::bind_front(&Slice::holds, &slice));
        const QPolygonF line{slice.pixelOfVoxel(ends[0]), slice.pixelOfVoxel(ends[1])};
        const Look look{.colour = {0.3, 0.9, 1}, .isDashed = !isInSlice, .ends = Look::Ends::Ticks};
        constexpr double shortest = 24;
        if ((isInSlice || kind == 0) && QLineF(line[0], line[1]).length() > shortest) {
            paintLines(painter, {line}, look, true);
            const QString size =
                formatQuantity(slice.grid.distance(ends[0], ends[1]), slice.grid.unit, 3);
            paintBeside(painter, line, isInSlice ? size : QObject::tr("%1 in 3D").arg(size), shapes,
                        look, slice);
        }
    }
}

void forEachEdge(const Shapes& shapes, std::size_t row, const auto& visit) {
    if (shapes.form == Form::Boxes) {
        shapes.bounds[row].forEachEdge(visit);
    }
    for (std::size_t line = 0;
         shapes.form == Form::Polylines && line < shapes.paths[row].lines.size(); ++line) {
        const std::vector<Vec3>& points = shapes.paths[row].lines[line];
        for (std::size_t i = 1; i < points.size(); ++i) {
            visit(points[i - 1], points[i]);
        }
    }
}

} // namespace
} // namespace shape_painter

QPolygonF rimOf(const Slice& slice, const Geometry& grid, const Vec3& centre, double radius) {
    constexpr int sides = 64;
    const Vec3 position = slice.grid.positionOf(carriedOver(centre, grid, slice.grid));
    const double depth = slice.grid.isVolume() ? dot(position - slice.centre, slice.normal()) : 0;
    const double square = std::pow(radius * unitRatio(grid, slice.grid), 2) - depth * depth;
    QPolygonF rim;
    for (int i = 0; i <= sides && square > 0; ++i) {
        const double angle = 2 * std::numbers::pi * (i + 0.5) / sides;
        rim << slice.pixelOf(position) + QPointF(std::cos(angle), -std::sin(angle)) *
                                             (std::sqrt(square) / slice.unitsPerPixel);
    }
    return rim;
}

QPolygonF cutOf(const Slice& slice, const Bounds& box) {
    QPolygonF corners;
    box.forEachEdge([&](const Vec3& from, const Vec3& to) {
        const double start = slice.heightOf(slice.grid.positionOf(from));
        const double end = slice.heightOf(slice.grid.positionOf(to));
        if ((start > 0) != (end > 0)) {
            corners << slice.pixelOfVoxel(from + (to - from) * (start / (start - end)));
        }
    });
    if (corners.isEmpty()) {
        return corners;
    }
    const QPointF middle =
        std::reduce(corners.begin(), corners.end()) / static_cast<double>(corners.size());
    std::ranges::sort(corners, {},
                      [&](const QPointF& corner) { return QLineF(middle, corner).angle(); });
    return corners << QPointF(corners.front());
}

void paintShapes(QPainter& painter, const Slice& slice, const Shapes& shapes, bool isForFigure) {
    using namespace shape_painter;
    const Cutter cutter(slice, shapes);
    std::vector<std::pair<std::size_t, Cutter::Lines>> seen;
    for (std::size_t row = 0; row < shapes.size(); ++row) {
        if (Cutter::Lines lines = cutter.linesOf(row);
            !lines.isEmpty() && !(isForFigure && shapes.look(row).isAid)) {
            seen.emplace_back(row, std::move(lines));
        }
    }
    const bool areFew = std::ranges::count_if(seen, [&](const auto& own) {
                            return shapes.look(own.first).width > 1;
                        }) <= Index{mostCaptioned};
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing,
                          isForFigure || (areFew && shapes.form != Form::Boxes));
    for (const auto& [row, lines] : seen) {
        paintLines(painter, lines, shapes.look(row), areFew);
    }
    QRegion written;
    for (const auto& [row, lines] :
         seen | std::views::reverse | std::views::take(areFew ? seen.size() : 0)) {
        const Look& look = shapes.look(row);
        const QString text = captionOf(shapes, row);
        const bool isWall = shapes.form == Form::Polygons && lines.front().size() == 2;
        if (!text.isEmpty() && look.caption != Look::Caption::Beside) {
            paintPlate(painter, lines.front().boundingRect(), text, look, written);
        } else if (!text.isEmpty() && !isWall) {
            paintBeside(painter, lines.front(), text, shapes, look, slice);
        }
    }
    painter.restore();
}

void paintSelected(QPainter& painter, const Slice& slice, const Shapes& shapes,
                   const std::vector<std::size_t>& rows) {
    using namespace shape_painter;
    const Cutter cutter(slice, shapes);
    const bool areFew = rows.size() <= mostCaptioned;
    painter.setRenderHint(QPainter::Antialiasing,
                          areFew && painter.testRenderHint(QPainter::Antialiasing));
    for (const std::size_t row : rows) {
        if (const Cutter::Lines lines = cutter.linesOf(row); !lines.isEmpty()) {
            paintLines(painter, lines,
                       {.colour = {1, 1, 1}, .width = shapes.form == Form::Labels ? 1.2 : 2},
                       areFew);
            if (rows.size() == 1) {
                paintDiameters(painter, slice, shapes, row);
            }
        }
    }
}

void paintWires(QPainter& painter, const Geometry& mainGrid, const Shapes& shapes,
                const std::function<std::optional<QPointF>(const Vec3&)>& pixelOf) {
    using namespace shape_painter;
    const auto onScreen = [&](const Vec3& voxel) {
        return pixelOf(mainGrid.positionOf(carriedOver(voxel, shapes.grid, mainGrid)));
    };
    for (std::size_t row = 0;
         row < shapes.size() && (shapes.form == Form::Boxes || shapes.form == Form::Polylines);
         ++row) {
        painter.setPen(penOf(shapes.look(row), 1));
        forEachEdge(shapes, row, [&](const Vec3& from, const Vec3& to) {
            const std::optional<QPointF> start = onScreen(from);
            const std::optional<QPointF> end = onScreen(to);
            if (start && end) {
                painter.drawLine(*start, *end);
            }
        });
    }
}

} // namespace voxcaliper::ui
