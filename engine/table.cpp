#include "engine/table.h"

#include "engine/document.h"
#include "engine/labels.h"

#include <format>

namespace voxcaliper {

namespace {

std::string guarded(std::string text) {
    const std::size_t first = text.find_first_not_of(" \t\r\n");
    if (first != std::string::npos &&
        std::string_view("=+-@").find(text[first]) != std::string::npos) {
        text.insert(0, 1, '\'');
    }
    // Semicolons and tabs too, since a spreadsheet may split on those instead.
    if (text.find_first_of(",;\t\r\n\"") == std::string::npos) {
        return text;
    }
    std::string quoted = "\"";
    for (const char letter : text) {
        quoted.append(letter == '"' ? 2 : 1, letter);
    }
    return quoted + '"';
}

std::string cellText(const Table::Cell& cell, char decimalMark) {
    if (const auto* text = std::get_if<std::string>(&cell)) {
        return guarded(*text);
    }
    const double number = std::get<double>(cell);
    const bool isWhole = number == std::floor(number) && std::abs(number) < 0x1p53;
    std::string digits = isWhole ? std::format("{:.0f}", number) : std::format("{}", number);
    std::ranges::replace(digits, '.', decimalMark);
    return std::isfinite(number) ? digits : guarded(digits);
}

} // namespace

void Table::set(const std::string& column, Cell cell) {
    if (std::ranges::count(columns_, column) == 0) {
        columns_.push_back(column);
    }
    rows_.back()[column] = std::move(cell);
}

void Table::set(const NamedNumber& number) {
    set(number.key, number.value);
    if (!number.unit.empty()) {
        set(number.key + "_unit", number.unit);
    }
}

std::string Table::asText(char separator, char decimalMark) const {
    std::string text;
    const auto addLine = [&](const auto& cellOf) {
        for (const std::string& column : columns_) {
            text += cellText(cellOf(column), decimalMark);
            text += &column == &columns_.back() ? '\n' : separator;
        }
    };
    addLine(std::identity());
    for (const auto& row : rows_) {
        addLine([&](const std::string& key) { return row.contains(key) ? row.at(key) : Cell(); });
    }
    return text;
}

Table labelTable(const Image& labels, const Device& device) {
    const Geometry& grid = labels.geometry;
    Table table;
    for (const Region& region : regionsOf(labels, device)) {
        const auto voxels = static_cast<double>(region.voxels);
        table.addRow();
        table.set("label", 1.0 * region.segment.label);
        table.set("name", region.segment.name);
        table.set("layer", 1.0 * region.segment.layer);
        table.set("voxels", voxels);
        table.set({"volume", {}, voxels * grid.voxelVolume(), grid.volumeUnit()});
    }
    return table;
}

Table rulerTable(const Item& item, const Geometry& grid) {
    Table table;
    for (double number = 1; const Ruler& ruler : item.rulers) {
        table.addRow();
        table.set("ruler", number++);
        table.set({"length", {}, ruler.lengthIn(grid), grid.unit});
        for (const auto& [name, end] : {std::pair{"from", ruler.from}, {"to", ruler.to}}) {
            for (int axis = 0; axis < 3; ++axis) {
                table.set(std::format("{}_{}", name, "xyz"[axis]), end.at(axis));
            }
        }
    }
    return table;
}

} // namespace voxcaliper
