#include "engine/detections/name_columns.h"

#include "engine/data/text.h"
#include "engine/detections/box_columns.h"
#include "engine/io/formats.h"
#include "engine/io/json.h"

#include <fmt/format.h>

namespace voxcaliper::detections {

namespace {

/// What tells images apart, besides their file. The first heading of each is its word.
const std::vector<std::vector<std::string>> partHeadings{
    {"scan", "scanid", "volumeid"},
    {"case", "caseid"},
    {"patient", "patientid", "subject", "subjectid"},
    {"series", "seriesuid", "seriesid", "seriesinstanceuid"},
    {"folder", "directory"},
    {"video", "videoid", "videoname", "movie", "sequence", "clip", "stack"},
    {"slide", "slideid"},
    {"plate", "plateid"},
    {"well", "wellid"},
    {"field", "fov", "site", "tile"},
    {"channel"},
    {"frame", "frameid", "frameindex", "frameidx", "framenumber", "framenum", "frameno", "framenr",
     "timepoint", "timeindex", "t", "time"},
    {"slice", "sliceid", "sliceindex", "sliceidx", "slicenumber", "slicenum", "sliceno", "zslice",
     "zindex", "plane", "page", "instancenumber", "sopinstanceuid", "z"}};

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

/// A box in a volume has its own place along z.
std::optional<std::size_t> partColumnOf(const Sheet& sheet, const std::vector<std::string>& names) {
    return names.front() == "slice" && boxColumnsOf(sheet).isVolume() ? std::nullopt
                                                                      : sheet.column(names);
}

bool varies(const Sheet& sheet, std::size_t column) {
    return std::ranges::any_of(sheet.rows(), [&](const Sheet::Row& row) {
        return !row.cells[column].empty() &&
               row.cells[column] != sheet.rows().front().cells[column];
    });
}

std::optional<std::size_t> imageColumnOf(const Sheet& sheet, const Sheet* other) {
    if (const auto column =
            sheet.column({"image", "imageid", "imagename", "imagepath", "filename", "file", "path",
                          "filepath", "imagefile", "img", "imgname", "imgid", "imagenumber"})) {
        return column;
    }
    for (std::size_t i = 0; i < sheet.headings().size() && !sheet.rows().empty(); ++i) {
        if (io::endingOf(sheet.rows().front().cells[i]).format != nullptr) {
            return i;
        }
    }
    std::optional<std::size_t> best;
    for (int bestRank = -1; const auto& names : partHeadings) {
        const auto column = partColumnOf(sheet, names);
        if (!column) {
            continue;
        }
        const bool isShared = other != nullptr && partColumnOf(*other, names);
        const int rank = isShared ? 2 : varies(sheet, *column) ? 1 : 0;
        best = rank > bestRank ? column : best;
        bestRank = std::max(rank, bestRank);
    }
    return best;
}

/// Whether every row has a word in it, under a heading that could mean anything.
bool holdsNames(const Sheet& sheet, std::size_t column) {
    constexpr std::array remarks{"note",  "notes",  "comment", "comments",  "remark", "remarks",
                                 "model", "source", "color",   "colour",    "split",  "annotator",
                                 "id",    "uuid",   "roi",     "timestamp", "date",   "detector"};
    constexpr std::array truths{"true", "false", "yes", "no", "nan", "na"};
    return std::ranges::count(remarks, Sheet::keyOf(sheet.headings()[column])) == 0 &&
           std::ranges::all_of(sheet.rows(), [&](const Sheet::Row& row) {
               const std::string& cell = row.cells[column];
               return cell.find_first_not_of("0123456789+-.,:eE[]() ") != std::string::npos &&
                      std::ranges::count(truths, Sheet::keyOf(cell)) == 0;
           });
}

} // namespace

NameColumns::NameColumns(Builder& builder, const Sheet& sheet, const Sheet* other)
    : builder_(builder), sheet_(sheet), other_(other), image_(imageColumnOf(sheet, other)),
      category_(categoryColumnOf(sheet)),
      otherNamesImages_(other == nullptr || imageColumnOf(*other, &sheet)),
      otherNamesClasses_(other == nullptr || categoryColumnOf(*other)) {
    findParts();
    checkLacksNothing();
}

// Of several, one that the truth knows; a name is safer than a number.
NameColumns::Column NameColumns::categoryColumnOf(const Sheet& sheet) const {
    const auto isKnown = [&](std::size_t column) {
        return std::ranges::any_of(sheet.rows() | std::views::take(100),
                                   [&](const Sheet::Row& row) {
                                       return isUtf8(row.cells[column]) &&
                                              builder_.knowsCategory(idOfCell(row.cells[column]));
                                   });
    };
    Column best;
    for (const std::string key :
         {"classname", "categoryname", "labelname", "name", "class", "label", "category",
          "categoryid", "classid", "cls", "labels", "labelid"}) {
        const Column column = sheet.column({key});
        if (!column || column == imageColumnOf(sheet, nullptr) ||
            (key == "name" && !sheet.column({"class"}) && !isKnown(*column))) {
            continue;
        }
        best = !best || (isKnown(*column) && !isKnown(*best)) ? column : best;
    }
    return best;
}

void NameColumns::findParts() {
    const bool isAlone = other_ == nullptr && !builder_.set().hasTruth;
    std::vector<std::size_t> unshared;
    for (const auto& names : partHeadings) {
        const Column column = partColumnOf(sheet_, names);
        if (!column || column == image_) {
            continue;
        }
        const Column theirs = other_ != nullptr ? partColumnOf(*other_, names) : std::nullopt;
        if ((theirs && theirs != imageColumnOf(*other_, &sheet_)) ||
            (isAlone && variesInAnImage(*column))) {
            parts_.emplace_back(names.front(), *column);
        } else {
            unshared.push_back(*column);
        }
    }
    for (const std::size_t column : unshared) {
        if (variesInAnImage(column)) {
            throw Error(
                fmt::format("Its column {} divides an image into several, but the other file has "
                            "no such column. Add the column there, or remove it here.",
                            sheet_.headings()[column]));
        }
    }
}

void NameColumns::checkLacksNothing() const {
    const DetectionSet& set = builder_.set();
    const auto refuse = [](const char* what) {
        return Error(fmt::format(
            "Only one of the two files says which {0} each box belongs to, and there are several. "
            "Give both the detections and the ground truth a column named {0}.",
            what));
    };
    if (sheet_.rows().empty()) {
        return;
    }
    if (image_ ? !otherNamesImages_ && varies(sheet_, *image_) : set.images.size() > 1) {
        throw refuse("image");
    }
    if (category_ ? !otherNamesClasses_ && varies(sheet_, *category_)
                  : set.classes.size() > 1 && !builder_.onlyTrueClass()) {
        throw refuse("class");
    }
}

bool NameColumns::variesInAnImage(std::size_t column) const {
    std::unordered_map<std::string, std::string_view> firsts;
    return std::ranges::any_of(sheet_.rows(), [&](const Sheet::Row& row) {
        const std::string& cell = row.cells[column];
        const std::string image = (image_ ? row.cells[*image_] : "") + '\n' + partOf(row);
        return !cell.empty() && firsts.try_emplace(image, cell).first->second != cell;
    });
}

std::string NameColumns::partOf(const Sheet::Row& row) const {
    return listed(parts_, [&](const auto& part) {
        const std::string& cell = row.cells[part.second];
        const bool isWhole = isUtf8(cell) && !idOfCell(cell).starts_with('"');
        return part.first + ' ' + (isWhole ? idOfCell(cell) : cell);
    });
}

std::int32_t NameColumns::imageOf(const Sheet::Row& row) const {
    const std::string name = image_ ? row.cells[*image_] : "";
    const std::string part = partOf(row);
    const std::string whole = idOfCell(name);
    const std::string id =
        part.empty() ? whole : idOfName(DetectedImage{whole}.name() + ", " + part);
    const DetectedImage* known = builder_.findImage(id);
    known = known != nullptr || !part.empty() ? known : builder_.findFile(name);
    const bool isTheOnly = (!image_ || !otherNamesImages_) && builder_.set().images.size() == 1;
    const std::int32_t place = isTheOnly ? 0 : builder_.image(known != nullptr ? known->id : id);
    if (known == nullptr && io::endingOf(name).format != nullptr) {
        builder_.set().images[place].fileName = name;
        builder_.set().images[place].part = part;
    }
    return place;
}

std::int32_t NameColumns::categoryOf(const Sheet::Row& row) const {
    if (!category_ || !otherNamesClasses_) {
        if (const std::optional<std::int32_t> only = builder_.onlyTrueClass()) {
            return *only;
        }
    }
    return builder_.category(idOfCell(category_ ? row.cells[*category_] : "object"));
}

bool NameColumns::isTotal(const Sheet::Row& row) const {
    const auto namesATotal = [](const Sheet::Row& own) {
        return std::ranges::any_of(
            own.cells, [](const std::string& cell) { return Sheet::keyOf(cell) == "total"; });
    };
    const auto hasOneAbove = [&](const Sheet& sheet) {
        return std::ranges::any_of(sheet.rows() | std::views::reverse | std::views::drop(1),
                                   namesATotal);
    };
    const bool isClass = category_ && Sheet::keyOf(row.cells[*category_]) == "total";
    if (&row != &sheet_.rows().back() || !namesATotal(row)) {
        return false;
    }
    const bool namesItsImage = image_ && !row.cells[*image_].empty();
    return !isClass ||
           !(namesItsImage || hasOneAbove(sheet_) || builder_.knowsCategory("\"total\""));
}

void NameColumns::checkUnused(std::vector<std::size_t> used) const {
    if (image_ && category_) {
        return;
    }
    std::ranges::copy(std::views::values(parts_), std::back_inserter(used));
    std::vector<std::string> unused;
    for (std::size_t i = 0; i < sheet_.headings().size(); ++i) {
        if (i == image_ || i == category_ || std::ranges::count(used, i) > 0 ||
            sheet_.headings()[i].empty() || !variesInAnImage(i)) {
            continue;
        }
        if (holdsNames(sheet_, i)) {
            throw Error(fmt::format("Its column {} may say which {} a box belongs to. If so, use "
                                    "that word as its heading; if not, rename it note.",
                                    sheet_.headings()[i],
                                    image_      ? "class"
                                    : category_ ? "image"
                                                : "image or class"));
        }
        unused.push_back(sheet_.headings()[i]);
    }
    if (!unused.empty()) {
        addNotices(builder_.set().notices,
                   {fmt::format("There is no column named {}, so all rows are treated as one "
                                "group. These columns are not used: {}.",
                                image_      ? "class"
                                : category_ ? "image"
                                            : "image or class",
                                listed(unused | std::views::take(8)))});
    }
}

} // namespace voxcaliper::detections
