#include "engine/objects/edits.h"

#include "engine/grids.h"

namespace voxcaliper {

namespace {

Edit editFor(const std::string& step, const std::string& verb, const Ball& ball,
             const Objects& shown, const Geometry& mainGrid) {
    return carriedOver(Edit{step,
                            shown.findOtherEdge(ball) ? verb : verb + "-whole",
                            {ball.centre},
                            ball.radius / shown.grid.spacing[0]},
                       shown.grid, mainGrid);
}

} // namespace

Edit carriedOver(Edit edit, const Geometry& from, const Geometry& to) {
    if (shareVoxels(from, to)) {
        return edit;
    }
    for (Vec3& point : edit.points) {
        point = carriedOver(point, from, to);
    }
    edit.radius *= unitRatio(from, to) * from.spacing[0] / to.spacing[0];
    const auto alignment = [&](const Vec3& axis) {
        return std::abs(dot(axis, from.axes.at(edit.axis)));
    };
    edit.axis =
        static_cast<int>(std::ranges::max_element(to.axes, {}, alignment) - to.axes.begin());
    return edit;
}

Ball carriedOver(Ball ball, const Geometry& from, const Geometry& to) {
    ball.centre = carriedOver(ball.centre, from, to);
    ball.radius *= unitRatio(from, to);
    return ball;
}

std::optional<BallEdit> ballEditOf(const Edit& edit, const Geometry& grid) {
    const bool adds = edit.action == "add" || edit.action == "add-whole";
    const bool removes = edit.action == "remove" || edit.action == "remove-whole";
    if (edit.points.size() != 1 || !(adds || removes)) {
        return std::nullopt;
    }
    Ball ball{edit.points[0], edit.radius * grid.spacing[0]};
    ball.centre[2] = grid.isVolume() ? ball.centre[2] : 0;
    return BallEdit{ball, adds, edit.action.ends_with("-whole")};
}

void addBall(Document& document, const std::string& step, const Ball& ball, const Objects& shown,
             const Geometry& mainGrid) {
    document.changeItem(
        [&](Item& item) { item.edits.push_back(editFor(step, "add", ball, shown, mainGrid)); });
}

bool removeBall(Document& document, const std::string& step, const Ball& ball, const Objects& shown,
                const Geometry& mainGrid) {
    const auto madeIt = [&](const Edit& edit) {
        const std::optional<BallEdit> made =
            ballEditOf(carriedOver(edit, mainGrid, shown.grid), shown.grid);
        return edit.step == step && made && made->adds && made->ball.centre == ball.centre &&
               made->ball.radius == ball.radius;
    };
    const Edit removal = editFor(step, "remove", ball, shown, mainGrid);
    bool stands = false;
    document.changeItem([&](Item& item) {
        const bool isRemoved = std::ranges::count(item.edits, removal) > 0;
        const auto addition = std::ranges::find_if(item.edits, madeIt);
        stands = ball.isManual() ? addition != item.edits.end() : !isRemoved;
        if (stands && ball.isManual()) {
            item.edits.erase(addition);
        }
        if (stands && ball.detection >= 0 && !isRemoved) {
            item.edits.push_back(removal);
        }
    });
    return stands;
}

void removeRegion(Document& document, const std::string& step, const Geometry& grid,
                  const std::optional<Vec3>& voxel) {
    document.changeItem([&](Item& item) {
        const auto last =
            std::ranges::find_if(item.edits.rbegin(), item.edits.rend(), [&](const Edit& edit) {
                const std::optional<Roi> roi = roiOf(edit, grid);
                return edit.step == step && roi && (!voxel || roi->contains(*voxel));
            });
        if (last != item.edits.rend()) {
            item.edits.erase(std::next(last).base());
        }
    });
}

void searchAround(Document& document, double radius) {
    for (const Step& each : std::vector(document.pipeline.steps())) {
        if (each.operation->findParam("min-radius") != nullptr) {
            document.pipeline.set(each.id, "min-radius", withDigits(0.7 * radius, 3));
            document.pipeline.set(each.id, "max-radius", withDigits(1.4 * radius, 3));
        }
    }
}

} // namespace voxcaliper
