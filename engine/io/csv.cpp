#include "engine/io/csv.h"

#include "engine/io/formats.h"
#include "engine/io/json.h"
#include "engine/io/replace_file.h"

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

std::string cellText(const Cell& cell, int significant, char decimalMark) {
    if (const auto* text = std::get_if<std::string>(&cell)) {
        return guarded(asUtf8(*text));
    }
    const double number = std::get<double>(cell);
    if (std::isnan(number)) {
        return {};
    }
    const bool isWhole = number == std::floor(number) && std::abs(number) < 0x1p53;
    std::string digits =
        isWhole ? fmt::format("{:.0f}", number)
                : fmt::format("{}", significant > 0 ? withDigits(number, significant) : number);
    std::ranges::replace(digits, '.', decimalMark);
    return std::isfinite(number) ? digits : guarded(digits);
}

void writeCsv(std::ostream& stream, const Table& table, char separator, char decimalMark) {
    const auto addLine = [&](const auto& cellOf) {
        std::string line;
        for (const Column& column : table.columns()) {
            line += cellText(cellOf(column), column.digits, decimalMark);
            line += &column == &table.columns().back() ? '\n' : separator;
        }
        stream << line;
    };
    addLine([](const Column& column) { return column.key; });
    for (std::size_t row = 0; row < table.rows(); ++row) {
        addLine([row](const Column& column) { return column.at(row); });
    }
}

} // namespace

std::string csvOf(const Table& table, char separator, char decimalMark) {
    std::ostringstream text;
    writeCsv(text, table, separator, decimalMark);
    return std::move(text).str();
}

std::string csvCellOf(const std::string& text) {
    return cellText(text, 0, '.');
}

void checkTableWritable(const std::filesystem::path& path) {
    if (!io::hasEnding(path, ".csv")) {
        throw io::fileError("write", path,
                            "A table is saved as CSV, whose ending is .csv; change the name.");
    }
    io::checkReplaceable(path);
}

void writeTable(const std::filesystem::path& path, const Table& table) {
    checkTableWritable(path);
    io::replaceFile(path, [&](std::ostream& file) { writeCsv(file, table, ',', '.'); });
}

} // namespace voxcaliper
