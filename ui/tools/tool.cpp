#include "ui/tools/tool.h"
#include "engine/data/grids.h"
#include "ui/session/object_selection.h"
#include "ui/session/session.h"
#include "ui/views/shape_painter.h"
#include "ui/views/view_grid.h"

namespace voxcaliper::ui {

void Tool::setActive(bool isActive) {
    if (std::exchange(isActive_, isActive) != isActive) {
        giveUp();
        activated();
    }
}

void Tool::addEdits(const std::vector<Edit>& edits) {
    const OfferedTool tool = offer_;
    if (tool.spec != nullptr && session_.showsCurrentItem()) {
        session_.edit(QString::fromStdString(tool.spec->label), [&](Document& document) {
            std::vector<Edit> made(edits.size());
            std::ranges::transform(edits, made.begin(), [&](const Edit& edit) {
                return madeWith(tool, edit, document);
            });
            document.changeItem(
                [&](Item& item) { item.edits.insert(item.edits.end(), made.begin(), made.end()); });
        });
    }
}

bool Tool::isAimed(const std::vector<Vec3>& voxels) const {
    const ShapesPtr& shapes = selection_.shapes();
    const auto shapeAtVoxel = [&](const Vec3& voxel) {
        return shapes->at(carriedOver(voxel, views_.grid(), shapes->grid), 0);
    };
    // With no objects on show there is nothing to check by, and the step says what it misses.
    bool isRight = !shapes || offer_.spec->aim == ToolSpec::Aim::Anywhere;
    if (!isRight && offer_.spec->aim == ToolSpec::Aim::MiddleOnAnObject) {
        isRight = shapeAtVoxel((voxels.front() + voxels.back()) * 0.5).has_value();
    } else if (!isRight) {
        const auto first = shapeAtVoxel(voxels.front());
        const auto last = shapeAtVoxel(voxels.back());
        isRight = first && last && (voxels.size() == 1 || first != last);
    }
    if (!isRight) {
        emit session_.informed(
            tr("There is no object there. %1").arg(QString::fromStdString(offer_.spec->help)));
    }
    return isRight;
}

std::optional<std::size_t> Tool::shapeAt(const Pointer& pointer) const {
    const ShapesPtr& shapes = selection_.shapes();
    return views_.shows(shapes)
               ? shapes->at(carriedOver(pointer.voxel(), pointer.plane.grid, shapes->grid),
                            gripPixels / 2 * pointer.plane.unitsPerPixel)
               : std::nullopt;
}

void paintDraftLine(QPainter& painter, const Slice& slice, const std::vector<Vec3>& positions) {
    Shapes draft{
        .form = Shapes::Form::Polylines, .grid = slice.grid, .looks = {{.isDashed = true}}};
    std::vector<Vec3> voxels(positions.size());
    std::ranges::transform(positions, voxels.begin(),
                           std::bind_front(&Geometry::indexOf, &slice.grid));
    draft.addPath({{voxels}});
    paintShapes(painter, slice, draft);
    paintShapes(painter, slice, {.grid = slice.grid, .centres = {voxels.front()}});
}

void paintDraftBall(QPainter& painter, const Slice& slice, const Vec3& centre, double radius) {
    paintShapes(painter, slice,
                {.form = Shapes::Form::Balls,
                 .grid = slice.grid,
                 .centres = {slice.grid.indexOf(centre)},
                 .radii = {radius},
                 .table = {1,
                           {{.key = "diameter",
                             .unit = slice.grid.unit,
                             .values = {2 * radius},
                             .shownDigits = 3}}},
                 .looks = {{.colour = {1, 1, 1}}},
                 .captions = {"diameter"}});
}

} // namespace voxcaliper::ui
