#include "ui/tasks/classify/class_brush.h"

#include "engine/ops/classify/strokes.h"
#include "ui/session/session.h"
#include "ui/views/view_grid.h"
#include "ui/widgets/widgets.h"

#include <QPainter>

namespace voxcaliper::ui {

namespace {

void paintStroke(QPainter& painter, const Slice& slice, const Edit& stroke) {
    const std::optional<int> number = classOfStroke(stroke);
    if (!number || stroke.points.empty() || stroke.axis != slice.facing().axis ||
        !std::ranges::all_of(stroke.points, std::bind_front(&Slice::holds, &slice))) {
        return;
    }
    QPolygonF line;
    for (const Vec3& point : stroke.points) {
        line << slice.pixelOfVoxel(point);
    }
    const double width =
        std::max(2 * stroke.radius * slice.grid.spacing[0] / slice.unitsPerPixel, 1.5);
    painter.setCompositionMode(number == 0 ? QPainter::CompositionMode_Clear
                                           : QPainter::CompositionMode_Source);
    painter.setPen(QPen(toColour(classColour(std::max(*number, 1))), width, Qt::SolidLine,
                        Qt::RoundCap, Qt::RoundJoin));
    line.size() > 1 ? painter.drawPolyline(line) : painter.drawPoint(line.front());
}

} // namespace

double ClassBrush::radius() const {
    // Wider, so that rubbing along a stroke leaves nothing of it.
    return choice_.width / 2.0 + (choice_.classNumber == 0 ? 4 : 0);
}

bool ClassBrush::take(const Pointer& pointer) {
    views_.repaintSlices(pointer.plane.view);
    if (pointer.phase == Pointer::Phase::Leave) {
        pointer_.reset();
        return true;
    }
    pointer_ = pointer;
    const Facing facing = pointer.plane.facing();
    Vec3 voxel = pointer.voxel();
    std::ranges::transform(voxel, voxel.begin(),
                           [](double at) { return std::round(10 * at) / 10; });
    const double depth = facing.depthAt(voxel, pointer.voxel());
    voxel[facing.axis] = facing.isOblique() ? depth : std::round(depth);
    if (pointer.isPress()) {
        stroke_ =
            Edit{.action = strokeAction(choice_.classNumber), .points = {voxel}, .radius = radius()}
                .facing(facing);
    }
    if (!stroke_ || stroke_->facing() != facing) {
        return true;
    }
    if (std::abs(facing.depthAt(voxel, stroke_->points.front()) - voxel[facing.axis]) < 0.5 &&
        length(voxel - stroke_->points.back()) >= 1) {
        stroke_->points.push_back(voxel);
    }
    if (pointer.phase == Pointer::Phase::Release) {
        const Edit whole = *stroke_;
        stroke_.reset();
        addEdit(whole);
    }
    return true;
}

bool ClassBrush::giveUp() {
    if (!stroke_ && !pointer_) {
        return false;
    }
    views_.repaintSlices();
    pointer_.reset();
    return std::exchange(stroke_, std::nullopt).has_value();
}

// The strokes go on a sheet of their own, so that rubbing out clears nothing else.
void ClassBrush::paint(QPainter& painter, const Slice& slice) const {
    const Document& document = session_.document();
    if (offer().spec == nullptr || !document.pipeline.has(offer().step)) {
        return;
    }
    const Step& step = document.pipeline.step(offer().step);
    std::vector<Edit> strokes =
        editsFor(document.pipeline, step, step.operation->attached.front(), document.item());
    if (stroke_) {
        strokes.push_back(*stroke_);
    }
    painter.save();
    if (!strokes.empty()) {
        QImage sheet(slice.area.size().toSize(), QImage::Format_ARGB32_Premultiplied);
        sheet.fill(Qt::transparent);
        QPainter onSheet(&sheet);
        onSheet.setRenderHint(QPainter::Antialiasing);
        onSheet.translate(-slice.area.topLeft());
        for (const Edit& stroke : strokes) {
            paintStroke(onSheet, slice, stroke);
        }
        onSheet.end();
        painter.drawImage(slice.area.topLeft(), sheet);
    }
    if (pointer_ && pointer_->plane.view == slice.view) {
        const double reach = radius() * slice.grid.spacing[0] / slice.unitsPerPixel;
        painter.setPen(QPen(Qt::white, 1));
        painter.setBrush(Qt::NoBrush);
        painter.drawEllipse(pointer_->pixel, reach, reach);
    }
    painter.restore();
}

} // namespace voxcaliper::ui
