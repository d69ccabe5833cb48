#include "engine/detections/box_columns.h"
#include "engine/detections/name_columns.h"

#include <fmt/format.h>

namespace voxcaliper::detections {

namespace {

/// Unlike an empty cell, NaN or #DIV/0!, a cell such as "12 px" stands for a number.
void checkHidesNoNumber(const std::string& cell, double number) {
    const auto mayBeDigit = [](unsigned char byte) {
        return byte >= 0x80 || std::isdigit(byte) != 0;
    };
    if (std::isnan(number) && !cell.starts_with('#') && std::ranges::any_of(cell, mayBeDigit) &&
        !std::isinf(std::strtod(cell.c_str(), nullptr))) {
        throw Error("a cell that is not a plain number");
    }
}

} // namespace

Sheet sheetOfBoxes(std::string_view text) {
    return {text, [](const Sheet& head) { return !boxColumnsOf(head).places.empty(); },
            "x_min, y_min, z_min, x_max, y_max and z_max, or width, height and depth with cx, cy "
            "and cz or that corner"};
}

void addCsvBoxes(Builder& builder, Side side, const Sheet& sheet, const Sheet* other) {
    const BoxColumns columns = boxColumnsOf(sheet);
    checkHasNoBareAngle(sheet, columns);
    if (side == Side::Results && !scoreColumnOf(sheet)) {
        throw Error("It has no column named score. Add one with the confidence of each detection.");
    }
    DetectionSet& set = builder.set();
    const char* mismatch = columns.isVolume()
                               ? "Its boxes are 3D, but those of the ground truth are 2D."
                               : "Its boxes are 2D, but those of the ground truth are 3D.";
    if (side == Side::Results && set.hasTruth && set.isVolume != columns.isVolume()) {
        throw Error(mismatch);
    }
    set.isVolume = columns.isVolume();
    const NameColumns names(builder, sheet, other);
    names.checkUnused(numberColumnsOf(sheet));
    const auto crowd = side == Side::Truth ? sheet.column({"iscrowd", "isgroupof"}) : std::nullopt;
    const std::vector<std::size_t> wanted =
        side == Side::Results ? numberColumnsOf(sheet) : columns.places;
    const std::vector<double> numbers = sheet.numbersIn(wanted);
    for (std::int32_t row = 0; row < std::ssize(sheet.rows()); ++row) {
        const Sheet::Row& own = sheet.rows()[row];
        const auto name = [&] { return fmt::format("line {}", own.line); };
        const auto make = [&] {
            if (own.cells.size() > sheet.headings().size()) {
                throw Error("more cells than the header");
            }
            const auto values = std::span(numbers).subspan(row * wanted.size(), wanted.size());
            for (std::size_t i = 0; i < wanted.size(); ++i) {
                checkHidesNoNumber(own.cells[wanted[i]], values[i]);
            }
            Detection object{columns.boxOf(values), side == Side::Results ? values.back() : 0};
            checkFinite(object.box);
            object.image = names.imageOf(own);
            object.category = names.categoryOf(own);
            object.record = row;
            object.isCrowd = crowd && (own.cells[*crowd].starts_with('1') ||
                                       Sheet::keyOf(own.cells[*crowd]) == "true");
            if (const kernels::Ring corners = columns.cornersOf(values); !corners.empty()) {
                builder.turn(side, object, corners);
            }
            return object;
        };
        if (names.isTotal(own)) {
            builder.count("Rows of totals, which are skipped", name);
        } else {
            builder.add(side, make, name);
        }
    }
}

} // namespace voxcaliper::detections
