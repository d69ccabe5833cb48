#include "engine/objects/edits.h"

namespace voxcaliper {

namespace {

Edit editFor(const std::string& step, const char* action, const Ball& ball, const Geometry& grid) {
    return {step, action, {ball.centre}, ball.radius / grid.spacing[0]};
}

} // namespace

Ball ballOf(const Edit& edit, const Geometry& grid) {
    Ball ball{edit.points.at(0), edit.radius * grid.spacing[0]};
    ball.centre[2] = grid.isVolume() ? ball.centre[2] : 0;
    return ball;
}

void addBall(Document& document, const std::string& step, const Ball& ball, const Geometry& grid) {
    document.changeItem(
        [&](Item& item) { item.edits.push_back(editFor(step, "add", ball, grid)); });
}

void removeBall(Document& document, const std::string& step, const Ball& ball,
                const Geometry& grid) {
    const auto madeIt = [&](const Edit& edit) {
        return edit.step == step && edit.action == "add" && edit.points.size() == 1 &&
               ballOf(edit, grid).centre == ball.centre && ballOf(edit, grid).radius == ball.radius;
    };
    document.changeItem([&](Item& item) {
        if (const auto found = std::ranges::find_if(item.edits, madeIt);
            ball.isManual() && found != item.edits.end()) {
            item.edits.erase(found);
        }
        const Edit removal = editFor(step, "remove", ball, grid);
        if (ball.detection >= 0 && std::ranges::count(item.edits, removal) == 0) {
            item.edits.push_back(removal);
        }
    });
}

void removeRegion(Document& document, const std::string& step, std::size_t region,
                  const Geometry& grid) {
    document.changeItem([&](Item& item) {
        std::size_t seen = 0;
        std::erase_if(item.edits, [&](const Edit& edit) {
            return edit.step == step && roiOf(edit, grid) && seen++ == region;
        });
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
