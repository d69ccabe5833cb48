#include "engine/detections/box_columns.h"

#include "engine/annotations/records.h"
#include "kernels/runtime/error.h"

#include <fmt/format.h>

#include <numbers>

namespace voxcaliper::detections {

namespace {

using Form = BoxColumns::Form;
/// With ? for the axis, or with one name for each axis between slashes.
using Names = std::vector<std::string_view>;

const Names lowNames{"?min",   "min?",   "left/top/front", "xleft/ytop/",    "?tl", "topleft?",
                     "?start", "start?", "mincol/minrow/", "colmin/rowmin/", "b?"};
const Names highNames{"?max", "max?", "right/bottom/back", "xright/ybottom/", "?br", "bottomright?",
                      "?end", "end?", "maxcol/maxrow/",    "colmax/rowmax/"};
const Names centreNames{"c?", "center?", "centre?", "?center", "?centre", "?c", "?mid", "mid?"};
const Names sideNames{"w/h/d", "width/height/depth"};

/// Also finds bbox_xmin, or xmin (px).
class Headings {
public:
    explicit Headings(const Sheet& sheet) {
        for (std::size_t i = 0; i < sheet.headings().size(); ++i) {
            const std::string key = Sheet::keyOf(sheet.headings()[i]);
            std::string_view core = key;
            for (const std::string_view prefix : {"boundingbox", "bbox", "box", "bb"}) {
                core.remove_prefix(core.starts_with(prefix) ? prefix.size() : 0);
            }
            auto& places = core.size() < key.size() ? ofBox_ : plain_;
            const std::size_t whole = core.size();
            for (const std::string_view unit :
                 {"pixels", "px", "normalized", "normalised", "norm"}) {
                core.remove_suffix(core.ends_with(unit) ? unit.size() : 0);
            }
            (core.size() < whole && &places == &plain_ ? withUnit_ : places).emplace(core, i);
        }
    }

    std::optional<std::size_t> find(const Names& names, int axis, bool isOnlyOfBox = false) const {
        // A plain width may be the image's, so the surer spellings go first.
        for (const auto& places : {std::vector{&ofBox_}, std::vector{&plain_, &withUnit_}}) {
            for (const std::string_view name : names) {
                for (const auto* own : places) {
                    if (const auto found = own->find(nameFor(name, axis)); found != own->end()) {
                        return found->second;
                    }
                }
            }
            if (isOnlyOfBox) {
                break;
            }
        }
        return std::nullopt;
    }

private:
    static std::string nameFor(std::string_view name, int axis) {
        for (int i = 0; i < axis; ++i) {
            name.remove_prefix(name.find('/') + 1);
        }
        std::string own(name.substr(0, name.find('/')));
        std::ranges::replace(own, '?', "xyz"[axis]);
        return own.empty() ? "/" : own;
    }

    std::map<std::string, std::size_t> ofBox_;
    std::map<std::string, std::size_t> plain_;
    std::map<std::string, std::size_t> withUnit_;
};

BoxColumns pairsIn(const Headings& headings, Form form, const Names& firsts, const Names& seconds) {
    BoxColumns columns{form};
    for (int axis = 0; axis < 3; ++axis) {
        const auto first = headings.find(firsts, axis);
        const auto second = headings.find(seconds, axis);
        if (first && second) {
            columns.places.insert(columns.places.end(), {*first, *second});
        } else if (axis < 2 || first || (second && form == Form::Ends)) {
            return {};
        }
    }
    return columns;
}

BoxColumns uprightColumnsIn(const Headings& headings) {
    std::vector<BoxColumns> ways{pairsIn(headings, Form::Ends, lowNames, highNames),
                                 pairsIn(headings, Form::Ends, {"?0"}, {"?1"}),
                                 pairsIn(headings, Form::Ends, {"?1"}, {"?2"}),
                                 pairsIn(headings, Form::CentreAndSide, centreNames, sideNames)};
    // Beside a corner's far end, a width is mostly the image's.
    if (!headings.find(highNames, 0) && !headings.find({"?2"}, 0)) {
        ways.push_back(pairsIn(headings, Form::LowAndSide, lowNames, sideNames));
        if (!headings.find({"?0"}, 0) || !headings.find({"?1"}, 0)) {
            ways.push_back(pairsIn(headings, Form::LowAndSide, {"?0", "?1"}, sideNames));
        }
    }
    for (const BoxColumns& columns : ways) {
        if (!columns.places.empty()) {
            return columns;
        }
    }
    BoxColumns bare = pairsIn(headings, Form::LowAndSide, {"?"}, sideNames);
    // COCO's bbox_x is a corner.
    if (!bare.places.empty() && !headings.find({"?"}, 0, true)) {
        throw Error("Its columns x and y could be a corner or the centre of a box. Rename them "
                    "x_min and y_min for a corner, or cx and cy for the centre.");
    }
    return bare;
}

} // namespace

DetectedBox BoxColumns::boxOf(std::span<const double> numbers) const {
    DetectedBox box;
    for (std::size_t axis = 0; axis < (isVolume() ? 3U : 2U); ++axis) {
        const double first = numbers[2 * axis];
        const double second = numbers[2 * axis + 1];
        box.low[axis] = form == Form::CentreAndSide ? first - second / 2 : first;
        box.size[axis] = form == Form::Ends ? second - first : second;
    }
    return box;
}

kernels::Ring BoxColumns::cornersOf(std::span<const double> numbers) const {
    kernels::Ring ring;
    for (std::size_t i = 0; form == Form::Corners && i < places.size(); i += 2) {
        ring.push_back({numbers[i], numbers[i + 1]});
    }
    if (angleUnit > 0) {
        const auto [low, size] = boxOf(numbers);
        ring = records::turnedBox({low[0] + size[0] / 2, low[1] + size[1] / 2}, {size[0], size[1]},
                                  numbers[4] * angleUnit);
    }
    return ring;
}

BoxColumns boxColumnsOf(const Sheet& sheet) {
    const Headings headings(sheet);
    for (const int first : {0, 1}) {
        BoxColumns columns{Form::Corners};
        for (int i = 0; i < 8; ++i) {
            if (const auto place = headings.find({fmt::format("?{}", first + i / 2)}, i % 2)) {
                columns.places.push_back(*place);
            }
        }
        if (columns.places.size() == 8) {
            return columns;
        }
    }
    BoxColumns columns = uprightColumnsIn(headings);
    for (const auto& [name, unit] :
         {std::pair{"clockwisedegrees", std::numbers::pi / 180}, {"clockwiseradians", 1.0}}) {
        if (const auto place = sheet.column({name}); place && columns.places.size() == 4) {
            columns.places.push_back(*place);
            columns.angleUnit = unit;
        }
    }
    return columns;
}

void checkHasNoBareAngle(const Sheet& sheet, const BoxColumns& columns) {
    // Beside a box's ends, or in Fiji's results, an angle is a measurement of the object.
    const bool mayTurn = columns.form != Form::Ends && !sheet.column({"bx"});
    for (std::size_t i = 0; i < sheet.headings().size() && columns.form != Form::Corners; ++i) {
        const std::string key = Sheet::keyOf(sheet.headings()[i]);
        const bool isAngle =
            key.starts_with("rotation") ||
            (mayTurn && (key.starts_with("angle") || key == "theta" || key == "r"));
        if (isAngle && std::ranges::any_of(sheet.rows(), [&](const Sheet::Row& row) {
                return row.cells[i].find_first_of("123456789") != std::string::npos;
            })) {
            throw Error(fmt::format("Its column {} rotates the boxes, but the unit and direction "
                                    "of the angle are unknown. Rename it clockwise_degrees or "
                                    "clockwise_radians, or give the corners as x1, y1 to x4, y4.",
                                    sheet.headings()[i]));
        }
    }
}

std::optional<std::size_t> scoreColumnOf(const Sheet& sheet) {
    return sheet.column({"score", "confidence", "conf", "probability", "prob", "scores",
                         "confidencescore", "detectionscore", "confidences"});
}

std::vector<std::size_t> numberColumnsOf(const Sheet& sheet) {
    std::vector<std::size_t> places = boxColumnsOf(sheet).places;
    if (const auto score = scoreColumnOf(sheet)) {
        places.push_back(*score);
    }
    return places;
}

} // namespace voxcaliper::detections
