#include "engine/detections/builder.h"
#include "engine/io/formats.h"
#include "engine/json.h"
#include "engine/text.h"

#include <fmt/format.h>

namespace voxcaliper::detections {

namespace {

/// What a box's two numbers along an axis are.
enum class Pair { Ends, LowAndSide, CentreAndSide };

/// With ? for the axis. A side is named width, height or depth.
struct Layout {
    Pair pair;
    std::string first;
    std::string second;
};

const std::array<Layout, 9> layouts{{{Pair::Ends, "?min", "?max"},
                                     {Pair::Ends, "min?", "max?"},
                                     {Pair::Ends, "?0", "?1"},
                                     {Pair::Ends, "?1", "?2"},
                                     {Pair::CentreAndSide, "c?"},
                                     {Pair::CentreAndSide, "center?"},
                                     {Pair::CentreAndSide, "centre?"},
                                     {Pair::LowAndSide, "?min"},
                                     {Pair::LowAndSide, "min?"}}};

struct BoxColumns {
    /// Two for each axis.
    std::vector<std::size_t> places;
    Pair pair = Pair::Ends;
};

BoxColumns columnsIn(const Sheet& sheet, const Layout& layout) {
    BoxColumns columns{.pair = layout.pair};
    for (int axis = 0; axis < 3; ++axis) {
        const auto named = [&](std::string name) {
            std::ranges::replace(name, '?', "xyz"[axis]);
            return sheet.column({name});
        };
        const std::string side = std::array{"width", "height", "depth"}[axis];
        auto first = named(layout.first);
        if (!first && layout.pair == Pair::LowAndSide) {
            first = named(std::array{"left", "top", "front"}[axis]);
        }
        const auto second = layout.pair == Pair::Ends ? named(layout.second)
                                                      : sheet.column({side, side.substr(0, 1)});
        if (first && second) {
            columns.places.insert(columns.places.end(), {*first, *second});
        } else if (axis < 2 || first || second) {
            return {};
        }
    }
    return columns;
}

BoxColumns boxColumnsOf(const Sheet& sheet) {
    for (const Layout& layout : layouts) {
        // Beside a corner's far end, a width is mostly the image's.
        if (layout.pair == Pair::LowAndSide && sheet.column({"xmax", "maxx", "right"})) {
            continue;
        }
        if (BoxColumns columns = columnsIn(sheet, layout); !columns.places.empty()) {
            return columns;
        }
    }
    if (!columnsIn(sheet, {Pair::CentreAndSide, "?"}).places.empty()) {
        throw Error("Its x and y may be a corner or the centre of a box; name them x_min and "
                    "y_min, or cx and cy.");
    }
    return {};
}

DetectedBox boxOf(std::span<const double> numbers, const BoxColumns& columns) {
    DetectedBox box;
    for (std::size_t axis = 0; 2 * axis < columns.places.size(); ++axis) {
        const double first = numbers[2 * axis];
        const double second = numbers[2 * axis + 1];
        box.low[axis] = columns.pair == Pair::CentreAndSide ? first - second / 2 : first;
        box.size[axis] = columns.pair == Pair::Ends ? second - first : second;
    }
    return box;
}

/// 3, 3.0 and 3,00 are one number.
std::string idOfCell(std::string text) {
    const std::size_t end = text.find_first_not_of("0123456789");
    const bool hasZeros = end != std::string::npos && (text[end] == '.' || text[end] == ',') &&
                          text.find_first_not_of('0', end + 1) == std::string::npos;
    if (text.empty() || end == 0 || (end != std::string::npos && !hasZeros)) {
        return idOfName(text);
    }
    text.resize(std::min(end, text.size()));
    return text.size() > 1 && text.front() == '0' ? idOfName(text) : text;
}

std::optional<std::size_t> scoreColumnOf(const Sheet& sheet) {
    return sheet.column({"score", "confidence", "conf", "probability"});
}

bool isTotal(const std::string& cell) {
    return cell == "Total" || cell == "total" || cell == "TOTAL";
}

/// The columns that say which image and class a row is of.
class NameColumns {
public:
    NameColumns(Builder& builder, const Sheet& sheet)
        : builder_(builder), sheet_(sheet),
          image_(sheet.column({"image", "imageid", "imagename", "imagepath", "filename", "file",
                               "path", "volumeid", "scan", "case", "caseid", "patient", "patientid",
                               "seriesuid", "frame"})) {
        // Of several, one that the truth knows; a name is safer than a number.
        for (const std::string key : {"classname", "categoryname", "labelname", "name", "class",
                                      "label", "category", "categoryid", "classid", "cls"}) {
            const auto column =
                key != "name" || sheet.column({"class"}) ? sheet.column({key}) : std::nullopt;
            if (column && (!category_ || (isKnown(*column) && !isKnown(*category_)))) {
                category_ = column;
            }
        }
    }

    std::int32_t imageOf(const Sheet::Row& row) const {
        const std::string name = image_ ? row.cells[*image_] : "";
        const std::string id = idOfCell(name);
        const DetectedImage* known = builder_.findImage(id);
        known = known != nullptr ? known : builder_.findFile(name);
        const bool isTheOnly = !image_ && builder_.set().images.size() == 1;
        const std::int32_t place =
            isTheOnly ? 0 : builder_.image(known != nullptr ? known->id : id);
        if (known == nullptr && io::endingOf(name).format != nullptr) {
            builder_.set().images[place].fileName = name;
        }
        return place;
    }

    std::int32_t categoryOf(const Sheet::Row& row) const {
        const bool isTheOnly = !category_ && builder_.set().classes.size() == 1;
        return isTheOnly
                   ? 0
                   : builder_.category(idOfCell(category_ ? row.cells[*category_] : "object"));
    }

    /// Where another column may have been meant for either.
    void noteWhatIsPooled(const std::vector<std::size_t>& numberColumns) const {
        std::vector<std::string> unused;
        for (std::size_t i = 0; i < sheet_.headings().size(); ++i) {
            if (i != image_ && i != category_ && std::ranges::count(numberColumns, i) == 0 &&
                !sheet_.headings()[i].empty()) {
                unused.push_back(sheet_.headings()[i]);
            }
        }
        if (!unused.empty() && (!image_ || !category_)) {
            addNotices(builder_.set().notices,
                       {fmt::format("With no column named {}, all rows count as {}; not used: {}.",
                                    image_      ? "class"
                                    : category_ ? "image"
                                                : "image or class",
                                    image_      ? "one class"
                                    : category_ ? "one image"
                                                : "one image and one class",
                                    listed(unused | std::views::take(8)))});
        }
    }

private:
    bool isKnown(std::size_t column) const {
        return std::ranges::any_of(sheet_.rows() | std::views::take(100),
                                   [&](const Sheet::Row& row) {
                                       return isUtf8(row.cells[column]) &&
                                              builder_.knowsCategory(idOfCell(row.cells[column]));
                                   });
    }

    Builder& builder_;
    const Sheet& sheet_;
    std::optional<std::size_t> image_;
    std::optional<std::size_t> category_;
};

} // namespace

std::vector<std::size_t> numberColumnsOf(const Sheet& sheet) {
    std::vector<std::size_t> places = boxColumnsOf(sheet).places;
    if (const auto score = scoreColumnOf(sheet)) {
        places.push_back(*score);
    }
    return places;
}

void addCsvBoxes(Builder& builder, Side side, std::string_view text) {
    Sheet sheet(
        text, [](const Sheet& head) { return !boxColumnsOf(head).places.empty(); },
        "x_min, y_min, z_min, x_max, y_max and z_max, or width, height and depth with cx, cy and "
        "cz or that corner");
    const BoxColumns columns = boxColumnsOf(sheet);
    if (side == Side::Results && !scoreColumnOf(sheet)) {
        throw Error("It has no column named score.");
    }
    DetectionSet& set = builder.set();
    const bool isVolume = columns.places.size() == 6;
    if (side == Side::Results && set.hasTruth && set.isVolume != isVolume) {
        throw Error(isVolume ? "Its boxes are 3D, and the truth's are flat."
                             : "Its boxes are flat, and the truth's are 3D.");
    }
    set.isVolume = isVolume;
    const NameColumns names(builder, sheet);
    const std::vector<std::size_t> wanted =
        side == Side::Results ? numberColumnsOf(sheet) : columns.places;
    names.noteWhatIsPooled(numberColumnsOf(sheet));
    const std::vector<double> numbers = sheet.numbersIn(wanted);
    for (std::int32_t row = 0; row < std::ssize(sheet.rows()); ++row) {
        const Sheet::Row& own = sheet.rows()[row];
        const auto make = [&] {
            if (own.cells.size() > sheet.headings().size()) {
                throw Error("more cells than the header");
            }
            if (std::ranges::any_of(own.cells, isTotal)) {
                throw Error("the name of a total");
            }
            const auto values = std::span(numbers).subspan(row * wanted.size(), wanted.size());
            return Detection{boxOf(values, columns), side == Side::Results ? values.back() : 0,
                             names.imageOf(own), names.categoryOf(own), row};
        };
        builder.add(side, make, [&] { return fmt::format("line {}", own.line); });
    }
    if (side == Side::Results) {
        set.sheet = std::move(sheet);
    }
}

} // namespace voxcaliper::detections
