#include "engine/data/value.h"

#include <cmath>

namespace voxcaliper {

namespace {

/// A row for each bar, or for each value along the line.
Table chartTable(const Chart& chart) {
    using Keys = std::vector<std::string>;
    const auto& [along, value, unit] = chart.columns;
    Table table(chart.isLine ? Keys{along, value, "unit"} : Keys{"from", "to", "voxels", "unit"});
    for (double i = 0; const double height : chart.heights) {
        const auto edge = [&](double bars) {
            return withDigits((std::round(chart.start / chart.step) + bars) * chart.step, 10) + 0.0;
        };
        table.addRow();
        table.set(chart.isLine ? along : "from", edge(i++));
        if (!chart.isLine) {
            table.set("to", edge(i));
        }
        table.set(chart.isLine ? value : "voxels", height);
        table.set("unit", unit.empty() ? chart.unit : unit);
    }
    return table;
}

} // namespace

std::optional<Table> tableOf(const Value& value) {
    if (const auto* table = std::get_if<TablePtr>(&value)) {
        return **table;
    }
    if (const auto* shapes = std::get_if<ShapesPtr>(&value)) {
        return (*shapes)->table;
    }
    const auto* chart = std::get_if<Chart>(&value);
    return chart != nullptr ? std::optional(chartTable(*chart)) : std::nullopt;
}

} // namespace voxcaliper
