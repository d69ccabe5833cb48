#include "engine/objects/ball_edits.h"
#include "engine/graph/tools.h"

namespace voxcaliper {

namespace {

Edit editFor(const Document& document, const std::string& step, const std::string& verb,
             const Ball& ball, const RoundObjects& shown, const Geometry& mainGrid) {
    const Pipeline& pipeline = document.pipeline;
    return carriedOver(Edit{.step = step,
                            .action = shown.findOtherEdge(ball) ? verb : verb + "-whole",
                            .points = {ball.centre},
                            .radius = ball.radius / shown.grid.spacing[0],
                            .time = timePointOf(pipeline, pipeline.step(step), document.item())},
                       shown.grid, mainGrid);
}

} // namespace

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

void addBall(Document& document, const std::string& step, const Ball& ball,
             const RoundObjects& shown, const Geometry& mainGrid) {
    document.changeItem([&](Item& item) {
        item.edits.push_back(editFor(document, step, "add", ball, shown, mainGrid));
    });
}

bool removeBall(Document& document, const std::string& step, const Ball& ball,
                const RoundObjects& shown, const Geometry& mainGrid) {
    const Edit removal = editFor(document, step, "remove", ball, shown, mainGrid);
    const auto madeIt = [&](const Edit& edit) {
        const std::optional<BallEdit> made =
            ballEditOf(carriedOver(edit, mainGrid, shown.grid), shown.grid);
        return edit.step == step && (!edit.time || edit.time == removal.time) && made &&
               made->adds && made->ball.centre == ball.centre && made->ball.radius == ball.radius;
    };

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

void searchAround(Document& document, double radius) {
    for (const Step& each : std::vector(document.pipeline.steps())) {
        if (each.operation->findParam("min-radius") != nullptr) {
            document.pipeline.set(each.id, "min-radius", withDigits(0.7 * radius, 3));
            document.pipeline.set(each.id, "max-radius", withDigits(1.4 * radius, 3));
        }
    }
}

} // namespace voxcaliper
