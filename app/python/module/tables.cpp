#include "app/python/module/tables.h"

#include "app/python/module/arrays.h"

#include <nanobind/stl/string.h>

namespace voxcaliper::python {

namespace {

/// An array of floats, or else a list of texts.
nb::object cellsOf(const Column& column, std::size_t rows) {
    std::vector<double> numbers(rows);
    nb::list texts;
    bool holdsText = false;
    for (std::size_t row = 0; row < rows; ++row) {
        numbers[row] = column.numberAt(row);
        holdsText = holdsText || (std::isnan(numbers[row]) && !column.holdsNumbers() &&
                                  std::holds_alternative<std::string>(column.at(row)));
    }
    for (std::size_t row = 0; row < rows && holdsText; ++row) {
        const Cell cell = column.at(row);
        texts.append(std::holds_alternative<std::string>(cell) ? std::get<std::string>(cell) : "");
    }
    return holdsText ? nb::object(texts) : numpyOf(std::move(numbers));
}

} // namespace

void addTables(nb::module_& module) {
    nb::class_<Rows>(module, "Rows").def("columns", [](const Rows& rows) {
        nb::list columns;
        for (const Column& column : rows.table->columns()) {
            columns.append(
                nb::make_tuple(column.key, column.unit, cellsOf(column, rows.table->rows())));
        }
        return columns;
    });
}

} // namespace voxcaliper::python
