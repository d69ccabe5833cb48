#include "engine/tuning/table_columns.h"

#include "engine/data/geometry.h"

#include <fmt/format.h>

namespace voxcaliper::truth {

namespace {

using Names = std::vector<std::string>;

/// A heading's letters and digits in lower case, and the unit that ends it, as in "X (µm)".
struct Heading {
    std::string name;
    std::string unit;

    explicit Heading(std::string text) {
        for (char& letter : text) {
            letter =
                letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
        }
        std::string_view rest = text;
        for (const std::string_view end : {")", "]", "^2", "^3", "\u00b2", "\u00b3"}) {
            rest.remove_suffix(rest.ends_with(end) ? end.size() : 0);
        }
        if (const std::size_t split = rest.find_last_of(" _(["); split != std::string_view::npos) {
            unit = standardUnit(rest.substr(split + 1)).value_or("");
            rest = unit.empty() ? rest : rest.substr(0, split);
        }
        std::ranges::copy_if(rest, std::back_inserter(name), [](char letter) {
            return (letter >= 'a' && letter <= 'z') || (letter >= '0' && letter <= '9');
        });
    }
};

struct Header {
    const Sheet& sheet;
    std::vector<Heading> headings{sheet.headings().begin(), sheet.headings().end()};

    /// The first of these names. `unit` is for a heading that gives none.
    std::optional<Quantity> find(const Names& names, std::string_view unit = pixelUnit) const {
        for (const std::string& name : names) {
            if (const auto own = std::ranges::find(headings, name, &Heading::name);
                own != headings.end()) {
                return Quantity{static_cast<std::size_t>(own - headings.begin()),
                                own->unit.empty() ? std::string(unit) : own->unit};
            }
        }
        return std::nullopt;
    }

    bool spells(const Names& exactly) const {
        return std::ranges::find_first_of(sheet.headings(), exactly) != sheet.headings().end();
    }

    /// The columns that the pattern names with x, y and z.
    std::vector<Quantity> axesLike(const char* pattern) const {
        std::vector<Quantity> axes;
        for (const char axis : {'x', 'y', 'z'}) {
            const std::optional<Quantity> own = find({fmt::format(fmt::runtime(pattern), axis)});
            if (!own) {
                break;
            }
            axes.push_back(*own);
        }
        return axes;
    }

    /// The columns that are numbered as an array's axes, so that x is the last.
    std::vector<Quantity> arrayAxes(const std::string& stem) const {
        std::vector<Quantity> axes;
        while (const std::optional<Quantity> own = find({stem + std::to_string(axes.size())})) {
            axes.insert(axes.begin(), *own);
        }
        return axes;
    }
};

/// The first kind of size that the table has. An area says nothing of an object in a volume.
void findSize(const Header& header, const Names& lengths, const Names& areas, const Names& volumes,
              std::string_view unit, bool isVolume, Columns& columns) {
    columns.size = header.find({"radius", "r"}, "");
    if (!columns.size) {
        columns.size = header.find(lengths, unit);
        columns.isDiameter = columns.size.has_value();
    }
    if (!columns.size) {
        columns.size = header.find(isVolume ? volumes : areas, unit);
        columns.power = isVolume ? 3 : 2;
    }
}

/// Fiji counts from the image's corner, and slices and frames from 1.
void takeAsFijis(const Header& header, bool isVolume, Columns& columns) {
    // Find Maxima lists whole pixels, and nothing else.
    const auto isWhole = [&](const Sheet::Row& row) {
        return row.cells[columns.axes[0].column].find_first_of(".,") == std::string::npos &&
               row.cells[columns.axes[1].column].find_first_of(".,") == std::string::npos;
    };
    if (header.headings.size() <= 3 && std::ranges::all_of(header.sheet.rows(), isWhole)) {
        return;
    }
    columns.first = {0.5, 0.5, 1};
    columns.isFijis = true;
    columns.hasFijisUnit = header.headings[columns.axes[0].column].unit.empty();
    if (const std::optional<Quantity> slice = header.find({"slice"}); slice && !isVolume) {
        columns.time = slice->column;
    } else if (slice && columns.axes.size() == 2) {
        columns.axes.push_back(*slice);
    }
    findSize(header, {}, {"area"}, {}, columns.axes[0].unit, isVolume, columns);
}

void takeNamedAxes(const Header& header, bool isVolume, Columns& columns) {
    if (header.find({"nbofobjvoxels", "meandisttosurf"}) ||
        (header.spells({"ZM", "BZ"}) && columns.axes.size() == 3)) {
        // Fiji's 3D Objects Counter gives voxels, whatever the calibration.
        columns.first = {0, 0, 1};
        findSize(header, {}, {"nbofobjvoxels"}, {"nbofobjvoxels"}, pixelUnit, isVolume, columns);
    } else if (const std::string& x = header.sheet.headings()[columns.axes[0].column];
               x.starts_with('X') && !header.find({"radius", "r", "diameter"}) &&
               header.spells({"", "Area", "Mean", "XM", "Perim.", "Feret", "IntDen", "Slice"})) {
        takeAsFijis(header, isVolume, columns);
    } else if (header.find({"locationcenterx", "areashapecenterx"})) {
        findSize(header, {"areashapeequivalentdiameter"}, {"areashapearea"}, {"areashapevolume"},
                 pixelUnit, isVolume, columns);
    } else if (header.find({"centroidx"}) &&
               !header.headings[columns.axes[0].column].unit.empty()) {
        // QuPath counts from the corner. A cell has two sizes, and either may be the one meant.
        columns.first = {0.5, 0.5, 0};
        const Names areas = header.find({"cellarea"}) ? Names() : Names{"area", "nucleusarea"};
        findSize(header, {}, areas, {}, columns.axes[0].unit, isVolume, columns);
    } else {
        const std::string& unit = header.headings[columns.axes[0].column].unit;
        findSize(header, {"diameter", "equivalentdiameter"}, {}, {}, unit, isVolume, columns);
    }
}

} // namespace

std::optional<Columns> columnsOf(const Sheet& sheet, bool isVolume) {
    const Header header{sheet};
    Columns columns;
    for (const char* pattern :
         {"{}", "{}m", "centroid{}", "locationcenter{}", "areashapecenter{}"}) {
        columns.axes = columns.axes.size() < 2 ? header.axesLike(pattern) : columns.axes;
    }
    if (columns.axes.size() >= 2) {
        takeNamedAxes(header, isVolume, columns);
    } else if (columns.axes = header.arrayAxes("axis"); columns.axes.size() < 2) {
        columns.axes = header.arrayAxes("centroid");
        findSize(header, {"equivalentdiameterarea", "equivalentdiameter"}, {"area"}, {"area"},
                 pixelUnit, isVolume, columns);
    }
    // The rows of napari's shapes are corners.
    if (columns.axes.size() < 2 || header.find({"vertexindex"})) {
        return std::nullopt;
    }
    const std::size_t spatial = isVolume ? 3 : 2;
    if (columns.axes.size() > spatial && header.find({"axis0", "centroid0"})) {
        columns.time = columns.axes.back().column;
    }
    columns.axes.resize(std::min(columns.axes.size(), spatial));
    if (const std::optional<Quantity> time = header.find({"time", "frame"})) {
        columns.time = time->column;
    }
    for (std::size_t i = 0; i < header.headings.size(); ++i) {
        const std::string& name = header.headings[i].name;
        if (name == "input" || name == "image" || name == "imagenumber" ||
            name.starts_with("filename") || (name == "label" && columns.isFijis)) {
            columns.images.push_back(i);
        }
    }
    return columns;
}

} // namespace voxcaliper::truth
