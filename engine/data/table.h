#pragma once

#include "engine/data/numbers.h"
#include "kernels/runtime/grid.h"

#include <functional>
#include <map>
#include <memory>
#include <variant>

namespace voxcaliper {

/// Empty text and NaN both stand for no value.
using Cell = std::variant<std::string, double>;

struct Column {
    /// Its heading in files; users' scripts rely on it.
    std::string key;
    /// Its heading in the window; empty for the key.
    std::string label;
    std::string unit;
    /// By row. Both lists may end early.
    std::vector<double> values;
    std::vector<std::string> texts;
    /// In place of the lists, for a column that is worked out only when it is read.
    std::function<Cell(std::size_t)> cellOf;
    /// The significant digits of fractions in files; 0 for all.
    int digits = 0;
    int shownDigits = 4;
    /// What the window shows in place of no value; empty for a dash.
    std::string blank;

    Cell at(std::size_t row) const;
    /// NaN for text.
    double numberAt(std::size_t row) const;
    bool holdsNumbers() const { return texts.empty() && !cellOf; }
};

/// Rows of text and numbers under named columns. A row that lacks a column is empty there.
class Table {
public:
    Table() = default;
    explicit Table(const std::vector<std::string>& keys);
    Table(std::size_t rows, std::vector<Column> columns);

    std::size_t rows() const { return rows_; }
    const std::vector<Column>& columns() const { return columns_; }
    /// Null when there is none.
    const Column* find(std::string_view key) const;
    /// Roughly, in memory.
    Index bytes() const;

    /// The columns that the window lists, in its order. They are all, until `showOnly` is called.
    std::vector<const Column*> shown() const;
    void showOnly(std::vector<std::string> keys) { shownKeys_ = std::move(keys); }

    void addRow() { ++rows_; }
    /// In the last row. Columns stand in the order of their first use.
    void set(const std::string& key, Cell cell);
    /// A unit goes into a column of its own, KEY_unit, because it may differ from row to row.
    void set(const NamedNumber& number);
    void moveToEnd(const std::string& key);
    /// In place of one of its key. The window lists it before the others, but for those that name a
    /// row.
    void add(Column column, bool isShown = true);
    /// Adds the other's rows, each with these cells too, whose columns this table has already.
    void append(const Table& other, const std::map<std::string, Cell>& cells);

    /// These rows, in this order. -1 gives an empty one.
    Table subset(const std::vector<int>& rows) const;

    friend Table stacked(const std::vector<const Table*>& tables);

private:
    /// Adds it where there is none.
    Column& columnNamed(const std::string& key);

    std::vector<Column> columns_;
    std::map<std::string, std::size_t, std::less<>> places_;
    std::vector<std::string> shownKeys_;
    std::size_t rows_ = 0;
};

using TablePtr = std::shared_ptr<const Table>;

/// The rows of one table after another, under the first one's shown columns.
Table stacked(const std::vector<const Table*>& tables);

/// Of measured numbers, which files give to 12 digits.
inline Column measuredColumn(std::string key, std::string label, std::string unit,
                             std::vector<double> values) {
    return {.key = std::move(key),
            .label = std::move(label),
            .unit = std::move(unit),
            .values = std::move(values),
            .digits = 12};
}

/// The same text in every row.
Column constantColumn(std::string key, const std::string& text);

} // namespace voxcaliper
