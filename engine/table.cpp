#include "engine/table.h"

#include "engine/document.h"
#include "engine/io/formats.h"
#include "engine/io/replace_file.h"
#include "engine/json.h"
#include "engine/labels.h"

#include <fmt/format.h>

#include <sstream>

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
        return guarded(asUtf8(*text));
    }
    const double number = std::get<double>(cell);
    if (std::isnan(number)) {
        return {};
    }
    const bool isWhole = number == std::floor(number) && std::abs(number) < 0x1p53;
    std::string digits = isWhole ? fmt::format("{:.0f}", number) : fmt::format("{}", number);
    std::ranges::replace(digits, '.', decimalMark);
    return std::isfinite(number) ? digits : guarded(digits);
}

Table measuredTable(const Objects& objects) {
    const Measurements& measured = *objects.measured;
    std::vector<std::string> keys;
    std::ranges::transform(measured.columns, std::back_inserter(keys), &Column::key);
    keys.emplace_back("unit");
    Table table(keys);
    for (const Ball& ball : objects.balls) {
        constexpr int digits = 12;
        table.addRow();
        for (const Column& column : measured.columns) {
            const double value = Objects::valueOf(ball, column);
            table.set(column.key, value == std::floor(value) ? value : withDigits(value, digits));
        }
        table.set("unit", objects.grid.unit);
        if (ball.detection >= 0 && !measured.names.empty()) {
            table.set("name", measured.names.at(ball.detection));
        }
    }
    return table;
}

} // namespace

Table::Cell Table::Cells::at(std::size_t row) const {
    if (row < numbers.size() && !std::isnan(numbers[row])) {
        return numbers[row];
    }
    return row < texts.size() ? texts[row] : std::string();
}

void Table::Cells::set(std::size_t row, Cell cell) {
    numbers.resize(row, NAN);
    texts.resize(std::min(texts.size(), row));
    if (const auto* number = std::get_if<double>(&cell)) {
        numbers.push_back(*number);
    } else if (auto& text = std::get<std::string>(cell); !text.empty()) {
        texts.resize(row);
        texts.push_back(std::move(text));
    }
}

Table::Table(const std::vector<std::string>& headings) {
    for (const std::string& heading : headings) {
        columnNamed(heading);
    }
}

Table::Cells& Table::columnNamed(const std::string& heading) {
    const auto [entry, isNew] = places_.try_emplace(heading, columns_.size());
    if (isNew) {
        columns_.push_back({heading});
    }
    return columns_[entry->second];
}

void Table::moveToEnd(const std::string& column) {
    columnNamed(column);
    const auto place = std::ranges::find(columns_, column, &Cells::heading);
    std::rotate(place, place + 1, columns_.end());
    for (std::size_t i = 0; i < columns_.size(); ++i) {
        places_[columns_[i].heading] = i;
    }
}

void Table::append(const Table& other, const std::map<std::string, Cell>& cells) {
    for (const Cells& theirs : other.columns_) {
        columnNamed(theirs.heading);
    }
    for (std::size_t row = 0; row < other.rows_; ++row) {
        addRow();
        for (const auto& [heading, cell] : cells) {
            set(heading, cell);
        }
        for (const Cells& theirs : other.columns_) {
            if (Cell cell = theirs.at(row); cell != Cell()) {
                set(theirs.heading, std::move(cell));
            }
        }
    }
}

void Table::set(const std::string& column, Cell cell) {
    columnNamed(column).set(rows_ - 1, std::move(cell));
}

void Table::set(const NamedNumber& number) {
    set(number.key, number.value);
    if (!number.unit.empty()) {
        set(number.key + "_unit", number.unit);
    }
}

std::string Table::asText(char separator, char decimalMark) const {
    std::ostringstream text;
    write(text, separator, decimalMark);
    return std::move(text).str();
}

void Table::write(std::ostream& stream, char separator, char decimalMark) const {
    const auto addLine = [&](const auto& cellOf) {
        std::string line;
        for (const Cells& column : columns_) {
            line += cellText(cellOf(column), decimalMark);
            line += &column == &columns_.back() ? '\n' : separator;
        }
        stream << line;
    };
    addLine([](const Cells& column) { return column.heading; });
    for (std::size_t row = 0; row < rows_; ++row) {
        addLine([row](const Cells& column) { return column.at(row); });
    }
}

Table labelTable(const Image& labels, const Device& device) {
    const Geometry& grid = labels.geometry;
    Table table;
    for (const Region& region : regionsOf(labels, device)) {
        const auto voxels = static_cast<double>(region.voxels);
        table.addRow();
        table.set("label", static_cast<double>(region.segment.label));
        table.set("name", region.segment.name);
        table.set("layer", 1.0 * region.segment.layer);
        table.set("voxels", voxels);
        table.set({"volume", {}, voxels * grid.voxelVolume(), grid.volumeUnit()});
    }
    return table;
}

Table objectTable(const Objects& objects) {
    if (objects.measured) {
        return measuredTable(objects);
    }
    const Geometry& grid = objects.grid;
    const std::vector<std::string> measures{"x",
                                            "y",
                                            "z",
                                            "radius",
                                            "diameter",
                                            "score",
                                            grid.isVolume() ? "volume" : "area",
                                            "physical_x",
                                            "physical_y",
                                            "physical_z"};
    std::vector<std::string> columns{"id"};
    columns.insert(columns.end(), measures.begin(), measures.end());
    columns.insert(columns.end(), {"unit", "polarity", "region", "manual"});
    Table table(columns);
    for (double id = 1; const Ball& ball : objects.balls) {
        constexpr int float32Digits = 7;
        const auto [x, y, z] = grid.positionOf(ball.centre);
        table.addRow();
        table.set("id", id++);
        for (std::size_t i = 0;
             const double value : {ball.centre[0], ball.centre[1], ball.centre[2], ball.radius,
                                   2 * ball.radius, ball.score, objects.volumeOf(ball), x, y, z}) {
            table.set(measures[i++], withDigits(value + 0.0, float32Digits));
        }
        table.set("unit", grid.unit);
        table.set("polarity", std::array{"dark", "", "bright"}.at(ball.sign + 1));
        table.set("region", ball.region > 0 ? Table::Cell(1.0 * ball.region) : "");
        table.set("manual", ball.isManual() ? 1.0 : 0.0);
    }
    return table;
}

Table chartTable(const Chart& chart) {
    using Keys = std::vector<std::string>;
    Table table(chart.isLine ? Keys{"distance", "value", "unit"}
                             : Keys{"from", "to", "voxels", "unit"});
    for (double i = 0; const double height : chart.heights) {
        const auto edge = [&](double bars) {
            return withDigits((std::round(chart.start / chart.step) + bars) * chart.step, 10) + 0.0;
        };
        table.addRow();
        table.set(chart.isLine ? "distance" : "from", edge(i++));
        if (!chart.isLine) {
            table.set("to", edge(i));
        }
        table.set(chart.isLine ? "value" : "voxels", height);
        table.set("unit", chart.unit);
    }
    return table;
}

std::optional<Table> tableOf(const Value& value) {
    if (const auto* table = std::get_if<TablePtr>(&value)) {
        return **table;
    }
    if (const auto* objects = std::get_if<ObjectsPtr>(&value)) {
        return objectTable(**objects);
    }
    const auto* chart = std::get_if<Chart>(&value);
    return chart != nullptr ? std::optional(chartTable(*chart)) : std::nullopt;
}

void checkTableWritable(const std::filesystem::path& path) {
    if (!io::hasEnding(path, ".csv")) {
        throw io::fileError("write", path, "A table's ending is .csv.");
    }
    io::checkReplaceable(path);
}

void writeTable(const std::filesystem::path& path, const Table& table) {
    checkTableWritable(path);
    io::replaceFile(path, [&](std::ostream& file) { table.write(file); });
}

Table rulerTable(const Item& item, const Geometry& grid) {
    Table table;
    for (double number = 1; const Ruler& ruler : item.rulers) {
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
