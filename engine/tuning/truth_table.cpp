#include "engine/tuning/truth_table.h"

#include "engine/io/formats.h"
#include "engine/io/json.h"
#include "engine/tuning/table_columns.h"

#include <fmt/format.h>

#include <numbers>
#include <numeric>

namespace voxcaliper::truth {

namespace {

using Rows = std::vector<std::size_t>;

/// Keeps the rows of one image, where the table has several. Fiji's labels go on after a colon.
void keepImage(const Sheet& sheet, const Columns& columns, const Source& source, Rows& rows) {
    const auto imageOf = [&](std::size_t row, std::size_t column) {
        const std::string& cell = sheet.rows()[row].cells[column];
        return columns.isFijis ? cell.substr(0, cell.find(':')) : cell;
    };
    for (const std::size_t column : columns.images) {
        const auto isOther = [&](std::size_t row) {
            const std::filesystem::path named = imageOf(row, column);
            return named.filename() != source.path.filename() && named != source.path.stem();
        };
        if (!std::ranges::all_of(rows, isOther)) {
            std::erase_if(rows, isOther);
        }
    }
    for (const std::size_t column : columns.images) {
        if (std::ranges::any_of(rows, [&](std::size_t row) {
                return imageOf(row, column) != imageOf(rows.front(), column);
            })) {
            throw Error(
                fmt::format("Its column {} names several images. Keep only the rows of \"{}\".",
                            sheet.headings()[column], source.name()));
        }
    }
}

/// QuPath lists the regions in which it looked among the objects that it found.
void dropRegions(const Sheet& sheet, Rows& rows) {
    const std::optional<std::size_t> type = sheet.column({"objecttype"});
    const auto isRegion = [&](std::size_t row) {
        return type && sheet.rows()[row].cells[*type] == "Annotation";
    };
    if (!std::ranges::all_of(rows, isRegion)) {
        std::erase_if(rows, isRegion);
    }
}

Rows rowsFor(const Sheet& sheet, const Columns& columns, const Source& source) {
    Rows rows(sheet.rows().size());
    std::iota(rows.begin(), rows.end(), 0);
    // Fiji's Summarize adds four rows.
    const std::optional<std::size_t> label = sheet.column({"label"});
    if (columns.isFijis && rows.size() > 4 &&
        sheet.rows().back().cells[label.value_or(0)] == "Max") {
        rows.resize(rows.size() - 4);
    }
    keepImage(sheet, columns, source, rows);
    dropRegions(sheet, rows);
    if (columns.time) {
        const std::vector<double> times = sheet.numbersIn({*columns.time});
        if (std::ranges::any_of(rows, [&](std::size_t row) {
                return times[row] > times[rows[0]] || times[row] < times[rows[0]];
            })) {
            std::erase_if(rows, [&](std::size_t row) {
                return times[row] - (columns.isFijis ? 1 : 0) != source.options.time;
            });
        }
    }
    return rows;
}

/// The image's units to one of the table's. Nothing where the image has no calibration for that.
std::optional<double> scaleOf(const std::string& unit, const Geometry& grid, double voxel) {
    if (unit.empty() || unit == pixelUnit) {
        return unit.empty() ? 1 : voxel;
    }
    return grid.isCalibrated() ? std::optional(unitRatio({.unit = unit}, grid)) : std::nullopt;
}

/// 0 where the size is in a unit that the image lacks.
double radiusOf(double size, const std::string& unit, const Columns& columns,
                const Geometry& grid) {
    const double voxel =
        columns.power == 1 ? grid.spacing[0] : std::pow(grid.voxelVolume(), 1.0 / columns.power);
    const double whole = columns.power == 1 ? (columns.isDiameter ? 2 : 1)
                                            : std::numbers::pi * (columns.power == 3 ? 4.0 / 3 : 1);
    return std::pow(size / whole, 1.0 / columns.power) * scaleOf(unit, grid, voxel).value_or(0);
}

std::vector<Ball> marksAt(const Rows& rows, const Sheet& sheet, const Columns& columns,
                          const Geometry& grid) {
    std::vector<std::size_t> wanted;
    Vec3 voxelsEach{};
    for (const Quantity& axis : columns.axes) {
        const double voxel = grid.spacing[wanted.size()];
        const std::optional<double> scale = scaleOf(axis.unit, grid, voxel);
        if (!scale) {
            throw Error(fmt::format("Its positions are in {}, but the image has no calibration. "
                                    "Calibrate the image first (--spacing and --unit).",
                                    axis.unit));
        }
        voxelsEach[wanted.size()] = *scale / voxel;
        wanted.push_back(axis.column);
    }
    if (columns.size) {
        wanted.push_back(columns.size->column);
    }
    const std::optional<std::size_t> units = sheet.column({"unit"});
    const std::vector<double> numbers = sheet.numbersIn(wanted);
    std::vector<Ball> marks;
    for (const std::size_t row : rows) {
        const std::vector<std::string>& cells = sheet.rows()[row].cells;
        const auto own = std::span(numbers).subspan(row * wanted.size(), wanted.size());
        Ball& mark = marks.emplace_back();
        for (std::size_t axis = 0; axis < columns.axes.size(); ++axis) {
            mark.centre[axis] = own[axis] * voxelsEach[axis] - columns.first[axis];
        }
        if (columns.size && !cells[wanted.back()].empty()) {
            const std::string rowUnit = units ? standardUnit(cells[*units]).value_or("") : "";
            const std::string& unit = columns.size->unit;
            mark.radius = radiusOf(own.back(), unit.empty() ? rowUnit : unit, columns, grid);
        }
        const bool isValid = length(mark.centre) < 1e9 && mark.radius >= 0 &&
                             mark.radius / grid.spacing[0] < 1e9 &&
                             cells.size() == sheet.headings().size();
        if (!isValid) {
            throw Error(fmt::format("Its line {} has a position or a size that is not a valid "
                                    "number. Correct or remove that line.",
                                    sheet.rows()[row].line));
        }
    }
    return marks;
}

/// The place of the first one that does not reach the image.
std::optional<std::size_t> firstOutside(const std::vector<Ball>& marks, const Geometry& grid) {
    for (std::size_t i = 0; i < marks.size(); ++i) {
        for (int axis = 0; axis < 3; ++axis) {
            const double half = static_cast<double>(grid.size[axis]) / 2;
            if (std::abs(marks[i].centre[axis] + 0.5 - half) >
                half + 1 + marks[i].radius / grid.spacing[axis]) {
                return i;
            }
        }
    }
    return std::nullopt;
}

/// Fiji's table does not name its unit, which is that of the image as Fiji had it. Only a file's
/// own calibration is known to have been there.
std::vector<Ball> marksOfFiji(const Rows& rows, const Sheet& sheet, Columns columns,
                              const Source& source, const Geometry& grid) {
    const std::vector<Ball> inPixels = marksAt(rows, sheet, columns, grid);
    columns.axes[0].unit = columns.axes[1].unit = "";
    if (columns.size) {
        columns.size->unit = "";
    }
    const std::vector<Ball> calibrated = marksAt(rows, sheet, columns, grid);
    const bool fitsCalibrated = !firstOutside(calibrated, grid);
    // No particle has less than a pixel.
    const bool isTooSmall = std::ranges::any_of(inPixels, [&](const Ball& mark) {
        return mark.radius > 0 && mark.radius < 0.5 * grid.finestSpacing();
    });
    const bool fitsPixels = !firstOutside(inPixels, grid) && !isTooSmall;
    const bool isTyped = source.calibration != Calibration();
    const bool differ = grid.spacing[0] != 1 || grid.spacing[1] != 1;
    if (differ ? isTyped && fitsCalibrated && fitsPixels : isTooSmall && !grid.isCalibrated()) {
        throw Error(
            fmt::format("Fiji's table does not say whether it is in pixels. Add the unit to "
                        "its headings, as in \"X (px)\" or \"X (um)\"{}.",
                        differ ? "" : ", and calibrate the image (--spacing and --unit)"));
    }
    return fitsPixels && !fitsCalibrated ? inPixels : calibrated;
}

} // namespace

bool isTable(const std::filesystem::path& path) {
    if (!io::hasEnding(path, ".txt")) {
        return Sheet::hasItsEnding(path) || io::hasEnding(path, ".xls");
    }
    const std::string text = io::namingTheFile("open", path, [&] { return readJsonText(path); });
    return text.find_first_of("xX") < text.find('\n');
}

std::vector<Ball> marksIn(std::string_view text, const Source& source, const Geometry& grid) {
    const auto columnsIn = [&](const Sheet& head) { return columnsOf(head, grid.isVolume()); };
    const auto read = [&](std::string_view table) {
        return Sheet(
            table, [&](const Sheet& head) { return columnsIn(head).has_value(); },
            "x and y, or those of points from Fiji, QuPath, CellProfiler or napari");
    };
    Sheet sheet = read(text);
    const Columns columns = columnsIn(sheet).value_or(Columns());
    // Fiji and QuPath never part thousands, so between their tabs 5.125 is not in doubt.
    if (columns.first != Columns().first && text.find(',') == std::string_view::npos) {
        std::string withCommas(text);
        std::ranges::replace(withCommas, '\t', ',');
        sheet = read(withCommas);
    }
    if (grid.isVolume() && columns.axes.size() < 3) {
        throw Error("It has no column z, but the image is a volume. Add a column with each "
                    "object's slice.");
    }
    const Rows rows = rowsFor(sheet, columns, source);
    const std::vector<Ball> marks = columns.hasFijisUnit
                                        ? marksOfFiji(rows, sheet, columns, source, grid)
                                        : marksAt(rows, sheet, columns, grid);
    if (const std::optional<std::size_t> outside = firstOutside(marks, grid)) {
        throw Error(
            fmt::format("The object in its line {} lies outside the image. If positions are "
                        "not in pixels, add their unit to the headings, as in \"x (um)\".",
                        sheet.rows()[rows[*outside]].line));
    }
    return marks;
}

} // namespace voxcaliper::truth
