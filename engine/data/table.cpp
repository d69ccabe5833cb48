#include "engine/data/table.h"

#include <algorithm>
#include <cmath>

namespace voxcaliper {

namespace {

Column withoutCells(const Column& column) {
    return {column.key, column.label,  column.unit,        {},          {},
            {},         column.digits, column.shownDigits, column.blank};
}

/// `to` has a value for each of its rows so far.
void copyCell(const Column& from, std::size_t row, Column& to) {
    if (from.holdsNumbers()) {
        to.values.push_back(row < from.values.size() ? from.values[row] : NAN);
        return;
    }
    Cell cell = from.at(row);
    if (auto* text = std::get_if<std::string>(&cell); text != nullptr && !text->empty()) {
        to.texts.resize(to.values.size());
        to.texts.push_back(std::move(*text));
    }
    to.values.push_back(std::holds_alternative<double>(cell) ? std::get<double>(cell) : NAN);
}

} // namespace

Cell Column::at(std::size_t row) const {
    if (cellOf) {
        return cellOf(row);
    }
    if (row < values.size() && !std::isnan(values[row])) {
        return values[row];
    }
    return row < texts.size() ? texts[row] : std::string();
}

double Column::numberAt(std::size_t row) const {
    if (!cellOf) {
        return row < values.size() ? values[row] : NAN;
    }
    const Cell cell = cellOf(row);
    return std::holds_alternative<double>(cell) ? std::get<double>(cell) : NAN;
}

Table::Table(const std::vector<std::string>& keys) {
    for (const std::string& key : keys) {
        columnNamed(key);
    }
}

Table::Table(std::size_t rows, std::vector<Column> columns) : rows_(rows) {
    for (Column& column : columns) {
        Column& own = columnNamed(column.key);
        own = std::move(column);
    }
}

const Column* Table::find(std::string_view key) const {
    const auto found = places_.find(key);
    return found == places_.end() ? nullptr : &columns_[found->second];
}

Index Table::bytes() const {
    Index total = 0;
    for (const Column& column : columns_) {
        total += std::ssize(column.values) * Index{sizeof(double)} +
                 std::ssize(column.texts) * Index{sizeof(std::string)};
    }
    return total;
}

std::vector<const Column*> Table::shown() const {
    std::vector<const Column*> list(shownKeys_.empty() ? columns_.size() : shownKeys_.size());
    for (std::size_t i = 0; i < list.size(); ++i) {
        list[i] = &columns_[shownKeys_.empty() ? i : places_.at(shownKeys_[i])];
    }
    return list;
}

Column& Table::columnNamed(const std::string& key) {
    const auto [entry, isNew] = places_.try_emplace(key, columns_.size());
    if (isNew) {
        columns_.push_back({key});
    }
    return columns_[entry->second];
}

void Table::set(const std::string& key, Cell cell) {
    Column& column = columnNamed(key);
    const std::size_t row = rows_ - 1;
    column.values.resize(row, NAN);
    column.texts.resize(std::min(column.texts.size(), row));
    if (const auto* number = std::get_if<double>(&cell)) {
        column.values.push_back(*number);
    } else if (auto& text = std::get<std::string>(cell); !text.empty()) {
        column.texts.resize(row);
        column.texts.push_back(std::move(text));
    }
}

void Table::set(const NamedNumber& number) {
    set(number.key, number.value);
    if (!number.unit.empty()) {
        set(number.key + "_unit", number.unit);
    }
}

void Table::moveToEnd(const std::string& key) {
    columnNamed(key);
    const auto place = std::ranges::find(columns_, key, &Column::key);
    std::rotate(place, place + 1, columns_.end());
    for (std::size_t i = 0; i < columns_.size(); ++i) {
        places_[columns_[i].key] = i;
    }
}

void Table::append(const Table& other, const std::map<std::string, Cell>& cells) {
    for (const Column& theirs : other.columns_) {
        columnNamed(theirs.key).digits = theirs.digits;
    }
    for (std::size_t row = 0; row < other.rows_; ++row) {
        addRow();
        for (const auto& [key, cell] : cells) {
            set(key, cell);
        }
        for (const Column& theirs : other.columns_) {
            if (Cell cell = theirs.at(row); cell != Cell()) {
                set(theirs.key, std::move(cell));
            }
        }
    }
}

Table Table::subset(const std::vector<int>& rows) const {
    Table part;
    part.shownKeys_ = shownKeys_;
    part.rows_ = rows.size();
    for (const Column& column : columns_) {
        Column& own = part.columnNamed(column.key) = withoutCells(column);
        own.values.reserve(rows.size());
        for (const int row : rows) {
            row < 0 ? own.values.push_back(NAN) : copyCell(column, row, own);
        }
    }
    return part;
}

void Table::add(Column column, bool isShown) {
    if (shownKeys_.empty()) {
        std::ranges::transform(columns_, std::back_inserter(shownKeys_), &Column::key);
    }
    std::erase(shownKeys_, column.key);
    if (isShown) {
        const auto names = std::ranges::count(shownKeys_, "name") + (shownKeys_.empty() ? 0 : 1);
        shownKeys_.insert(shownKeys_.begin() + std::min(names, std::ssize(shownKeys_)), column.key);
    }
    Column& own = columnNamed(column.key);
    own = std::move(column);
}

Table stacked(const std::vector<const Table*>& tables) {
    Table all;
    all.shownKeys_ = tables.at(0)->shownKeys_;
    for (const Table* table : tables) {
        for (const Column& column : table->columns_) {
            if (all.find(column.key) == nullptr) {
                all.columnNamed(column.key) = withoutCells(column);
            }
            Column& own = all.columnNamed(column.key);
            own.values.resize(all.rows_, NAN);
            for (std::size_t row = 0; row < table->rows_; ++row) {
                copyCell(column, row, own);
            }
        }
        all.rows_ += table->rows_;
    }
    return all;
}

Column constantColumn(std::string key, const std::string& text) {
    return {.key = std::move(key), .cellOf = [text](std::size_t) { return Cell(text); }};
}

} // namespace voxcaliper
