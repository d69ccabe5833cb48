#pragma once

#include "engine/value.h"

#include <filesystem>
#include <iosfwd>
#include <map>

namespace voxcaliper {

struct Item;

/// Rows of text and numbers under named columns. A row that lacks a column is empty there.
class Table {
public:
    using Cell = std::variant<std::string, double>;

    Table() = default;
    explicit Table(const std::vector<std::string>& headings);

    void addRow() { ++rows_; }
    /// In the last row. Columns stand in the order of their first use.
    void set(const std::string& column, Cell cell);
    /// A unit goes into a column of its own, KEY_unit, because it may differ from row to row.
    void set(const NamedNumber& number);

    void moveToEnd(const std::string& column);

    /// Adds the other's rows, each with these cells too, whose columns this table has already.
    void append(const Table& other, const std::map<std::string, Cell>& cells);

    /// RFC 4180 with a header, in UTF-8. NaN is empty. Text that a spreadsheet would run gets an
    /// apostrophe first.
    std::string asText(char separator = ',', char decimalMark = '.') const;
    void write(std::ostream& stream, char separator = ',', char decimalMark = '.') const;

private:
    /// A number takes eight bytes. Both lists end at their last entry.
    struct Cells {
        std::string heading;
        std::vector<double> numbers;
        std::vector<std::string> texts;

        Cell at(std::size_t row) const;
        void set(std::size_t row, Cell cell);
    };

    /// Adds it where there is none.
    Cells& columnNamed(const std::string& heading);

    std::vector<Cells> columns_;
    std::map<std::string, std::size_t> places_;
    std::size_t rows_ = 0;
};

/// Each segment's label, name, layer, voxels and volume. Throws Error where there are no labels.
Table labelTable(const Image& labels, const Device& device);

/// A row for each object that is counted.
Table objectTable(const Objects& objects);

/// A row for each bar, or for each value along the line.
Table chartTable(const Chart& chart);

/// Of a table, objects or a chart; nothing for another value.
std::optional<Table> tableOf(const Value& value);

/// Throws Error unless the ending is .csv.
void checkTableWritable(const std::filesystem::path& path);
void writeTable(const std::filesystem::path& path, const Table& table);

/// Each ruler's ends, in voxels of `grid`, and its length.
Table rulerTable(const Item& item, const Geometry& grid);

} // namespace voxcaliper
