#include "ui/views/example_tool.h"

#include "ui/session.h"
#include "ui/views/annotations.h"
#include "ui/views/slice_view.h"

#include <QMouseEvent>
#include <QPainter>

namespace voxcaliper::ui {

namespace {

constexpr double crossPixels = 6;

/// Its centre in the view, and the radius in pixels of its section; nothing where the slice misses.
std::optional<std::pair<QPointF, double>> markInView(const Ball& mark, const SliceView& view,
                                                     const Scene& scene) {
    const int axis = view.axes().sliceAxis;
    const double slices =
        std::abs(mark.centre.at(axis) - scene.grid.indexOf(scene.crosshair).at(axis));
    const double depth = slices * scene.grid.spacing.at(axis);
    if (slices > 0.5 && depth >= mark.radius) {
        return std::nullopt;
    }
    return std::pair(view.pixelOf(scene.grid.positionOf(mark.centre)),
                     std::sqrt(std::max(0.0, mark.radius * mark.radius - depth * depth)) /
                         view.unitsPerPixel());
}

} // namespace

ExampleTool::ExampleTool(Session& session, Scene& scene, const Views& views, QObject* parent)
    : SliceTool(session, scene, views, parent) {
    connect(&session, &Session::documentChanged, this, &ExampleTool::endGesture);
    connect(&session, &Session::previewChanged, this, &ExampleTool::takeExamples);
}

void ExampleTool::setMode(Mode mode, bool isOn) {
    mode_ = isOn ? mode : mode_ == mode ? Mode::Off : mode_;
    endGesture();
}

void ExampleTool::showExamples(bool areShown) {
    areShown_ = areShown;
    takeExamples();
    redrawViews();
}

void ExampleTool::takeExamples() {
    const auto& preview = session_.preview();
    scene_.examples = areShown_ && preview ? examplesOf(preview->document.item(),
                                                        preview->layers.front().image.geometry)
                                           : Examples();
}

void ExampleTool::endGesture() {
    if (std::exchange(pressedAt_, std::nullopt)) {
        scene_.draft = {};
        redrawViews();
    }
}

void ExampleTool::draft(SliceView& view, const Vec3& position) {
    const Vec3 from = pressedAt_.value_or(position);
    const Vec3 step = position - from;
    const Vec3 side = view.axes().right * dot(step, view.axes().right);
    scene_.draft = {&view, {}, {from, from + side, position, position - side, from}};
    if (mode_ == Mode::Mark) {
        scene_.draft.ball = {scene_.grid.indexOf(from + step * 0.5), length(step) / 2};
    }
    view.invalidateAnnotations();
}

void ExampleTool::finishGesture(const SliceView& view, const QPointF& pixel) {
    const Geometry& grid = scene_.grid;
    const Vec3 from = pressedAt_.value_or(Vec3());
    const Vec3 to = view.positionAt(pixel);
    const bool isClick = QLineF(view.pixelOf(from), pixel).length() < crossPixels;
    endGesture();
    const auto change = [&](Item& item) {
        if (mode_ == Mode::Region) {
            isClick ? clearExampleRegion(item)
                    : setExampleRegion(item, grid.indexOf(from), grid.indexOf(to),
                                       view.axes().sliceAxis);
            return;
        }
        const std::vector<Ball> marks = examplesOf(item, grid).marks;
        const auto clicked = std::ranges::find_if(marks, [&](const Ball& mark) {
            const auto shown = markInView(mark, view, scene_);
            return isClick && shown &&
                   QLineF(shown->first, pixel).length() <=
                       std::max(shown->second, 1.5 * crossPixels);
        });
        if (clicked != marks.end()) {
            removeExample(item, clicked - marks.begin());
        } else if (const Vec3 centre = (from + to) * 0.5; grid.voxelAt(centre)) {
            addExample(item, {grid.indexOf(centre), isClick ? 0 : length(to - from) / 2}, grid);
        }
    };
    session_.edit(mode_ == Mode::Region ? tr("Region of the examples") : tr("Mark example"),
                  [&](Document& document) { document.changeItem(change); });
}

bool ExampleTool::takeMouse(SliceView& view, const QMouseEvent& event) {
    const bool isLeft = event.button() == Qt::LeftButton && !view.isPanKeyDown();
    if (isLeft && event.type() == QEvent::MouseButtonPress) {
        view.setFocus();
        pressedAt_ = view.positionAt(event.position());
    } else if (pressedAt_ && event.button() == Qt::LeftButton) {
        finishGesture(view, event.position());
    } else if (pressedAt_) {
        draft(view, view.positionAt(event.position()));
    }
    return isLeft || (event.buttons().testFlag(Qt::LeftButton) && !view.isPanKeyDown());
}

bool ExampleTool::takeKey(int key) {
    if (key != Qt::Key_Escape) {
        return false;
    }
    if (!pressedAt_) {
        emit finished();
    }
    endGesture();
    return true;
}

void paintExamples(QPainter& painter, const SliceView& view, const Scene& scene) {
    constexpr QColor exampleInk(255, 214, 60);
    const bool areMany = scene.examples.marks.size() > 40;
    const double arm = areMany ? 2 : crossPixels;
    QPolygonF region;
    if (const std::optional<Roi>& roi = scene.examples.region;
        roi && roi->axis == view.axes().sliceAxis) {
        for (const PlanePoint& point : roi->outline) {
            Vec3 voxel{};
            voxel.at(roi->planeAxes()[0]) = point[0];
            voxel.at(roi->planeAxes()[1]) = point[1];
            region << view.pixelOf(scene.grid.positionOf(voxel));
        }
    }
    painter.setBrush(Qt::NoBrush);
    for (const QPen& pen :
         {QPen(QColor(11, 13, 16, 170), areMany ? 2 : 4), QPen(exampleInk, areMany ? 1 : 1.5)}) {
        painter.setPen(pen);
        painter.drawPolygon(region);
        for (const Ball& mark : scene.examples.marks) {
            const auto shown = markInView(mark, view, scene);
            if (shown && QRectF(view.rect()).contains(shown->first)) {
                const auto [centre, radius] = *shown;
                painter.drawLine(centre - QPointF(arm, 0), centre + QPointF(arm, 0));
                painter.drawLine(centre - QPointF(0, arm), centre + QPointF(0, arm));
                painter.drawEllipse(centre, radius, radius);
            }
        }
    }
    if (!region.isEmpty()) {
        paintText(painter, region.boundingRect().adjusted(6, 3, 0, 0), Qt::AlignLeft | Qt::AlignTop,
                  View::tr("Examples"));
    }
}

} // namespace voxcaliper::ui
