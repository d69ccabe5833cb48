#include "engine/objects/rulers.h"

#include <fmt/format.h>

namespace voxcaliper {

std::vector<Ruler> rulersOf(const Item& item) {
    std::vector<Ruler> rulers;
    for (const Edit& edit : item.edits) {
        if (edit.step == rulerWork && edit.points.size() == 2) {
            rulers.push_back({edit.points[0], edit.points[1]});
        }
    }
    return rulers;
}

void setRulers(Item& item, const std::vector<Ruler>& rulers) {
    if (rulers == rulersOf(item)) {
        return;
    }
    std::erase_if(item.edits, [](const Edit& edit) { return edit.step == rulerWork; });
    for (const auto& [from, to] : rulers) {
        item.edits.push_back({rulerWork, "ruler", {from, to}});
    }
}

Table rulerTable(const Item& item, const Geometry& grid) {
    Table table;
    for (double number = 1; const Ruler& ruler : rulersOf(item)) {
        table.addRow();
        table.set("ruler", number++);
        table.set({"length", {}, ruler.lengthIn(grid), grid.unit});
        for (const auto& [name, end] : {std::pair{"from", ruler.from}, {"to", ruler.to}}) {
            for (int axis = 0; axis < 3; ++axis) {
                table.set(fmt::format("{}_{}", name, "xyz"[axis]), end.at(axis));
            }
        }
    }
    return table;
}

} // namespace voxcaliper
