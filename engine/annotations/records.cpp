#include "engine/annotations/records.h"

#include "kernels/runtime/error.h"

#include <numbers>

namespace voxcaliper::records {

namespace {

kernels::Ring ringOf(const Json& numbers) {
    const auto isPair = [](const Json& own) { return isNumbers(own) && own.size() == 2; };
    if (numbers.is_array() && std::ranges::all_of(numbers, isPair)) {
        return numbers.get<kernels::Ring>();
    }
    if (!isNumbers(numbers)) {
        throw Error("a polygon that is not a list of numbers");
    }
    if (numbers.size() % 2 != 0) {
        throw Error("an odd number of coordinates");
    }
    kernels::Ring ring(numbers.size() / 2);
    for (std::size_t i = 0; i < numbers.size(); ++i) {
        ring[i / 2][i % 2] = numbers[i].get<double>();
    }
    return ring;
}

Runs runsOf(const Json& segmentation, const Size3& size) {
    if (sizeOfRunLengths(segmentation) != Size3{size[0], size[1], 1}) {
        throw Error("run lengths of another size than the image");
    }
    const Json& given = member(segmentation, "counts");
    if (given.is_string()) {
        return parseRuns(given.get_ref<const std::string&>(), size);
    }
    std::vector<Index> counts;
    for (const Json& count : given) {
        const std::optional<Index> whole = wholeNumberOf(count);
        if (!whole) {
            throw Error("a run length that is not a whole number");
        }
        counts.push_back(*whole);
    }
    return kernels::runsOf(counts, size[0] * size[1]);
}

Polygon boxOf(const Json& record) {
    if (const kernels::Ring corners = turnedBoxOf(record); !corners.empty()) {
        return {corners};
    }
    const Json& box = member(record, "bbox");
    if (!isNumbers(box) || box.size() != 4) {
        throw Error("neither a segmentation nor a box of four numbers");
    }
    const auto [x, y, width, height] = box.get<std::array<double, 4>>();
    if (width < 0 || height < 0) {
        throw Error("a box of negative size");
    }
    return {kernels::ringAround(x, y, x + width, y + height)};
}

} // namespace

const Json& member(const Json& record, const char* key) {
    static const Json absent;
    const auto found = record.find(key);
    return found == record.end() ? absent : *found;
}

std::optional<Index> wholeNumberOf(const Json& value) {
    if (value.is_string()) {
        const Json inside = Json::parse(value.get_ref<const std::string&>(), nullptr, false);
        return inside.is_number() ? wholeNumberOf(inside) : std::nullopt;
    }
    const double number = value.is_number() ? value.get<double>() : 0.5;
    if (number != std::floor(number) || std::abs(number) > 0x1p53) {
        return std::nullopt;
    }
    return static_cast<Index>(number);
}

std::string idOf(const Json& value) {
    if (const auto whole = wholeNumberOf(value); whole && value.is_number_float()) {
        return std::to_string(*whole);
    }
    return value.is_number() || value.is_string() ? value.dump() : "";
}

bool isNumbers(const Json& value) {
    return value.is_array() && std::ranges::all_of(value, &Json::is_number);
}

Size3 sizeOf(const Json& width, const Json& height) {
    const Size3 size{wholeNumberOf(width).value_or(0), wholeNumberOf(height).value_or(0), 1};
    if (std::ranges::min(size) < 1 || std::ranges::max(size) > maxAxisLength) {
        throw Error("a width or height that is not a whole number from 1 to 65,536");
    }
    return size;
}

std::string fieldsOf(const Json& record, std::initializer_list<std::string_view> known) {
    Json rest;
    for (const auto& [key, value] : record.items()) {
        if (std::ranges::count(known, key) == 0) {
            rest[key] = value;
        }
    }
    return rest.is_null() ? "" : rest.dump();
}

Size3 sizeOfRunLengths(const Json& segmentation) {
    const Json& size = member(segmentation, "size");
    if (!size.is_array() || size.size() != 2) {
        throw Error("no run lengths with a size");
    }
    return sizeOf(size[1], size[0]);
}

bool isBoxAlone(const Json& record) {
    const Json& segmentation = member(record, "segmentation");
    return segmentation.empty() || isEmptyText(segmentation) ||
           (segmentation.is_array() && std::ranges::all_of(segmentation, &Json::empty));
}

kernels::Ring turnedBox(const kernels::Point& centre, const kernels::Point& sides, double radians) {
    const double cosine = std::cos(radians);
    const double sine = std::sin(radians);
    kernels::Ring ring =
        kernels::ringAround(-sides[0] / 2, -sides[1] / 2, sides[0] / 2, sides[1] / 2);
    for (kernels::Point& point : ring) {
        point = {centre[0] + point[0] * cosine - point[1] * sine,
                 centre[1] + point[0] * sine + point[1] * cosine};
    }
    return ring;
}

kernels::Ring turnedBoxOf(const Json& record) {
    if (!isBoxAlone(record)) {
        return {};
    }
    if (const Json& corners = member(record, "poly"); isNumbers(corners) && corners.size() == 8) {
        return ringOf(corners);
    }
    const Json& box = member(record, "bbox");
    const Json& degrees = member(member(record, "attributes"), "rotation");
    if (!degrees.is_number() || degrees == 0 || !isNumbers(box) || box.size() != 4) {
        return {};
    }
    const auto [x, y, width, height] = box.get<std::array<double, 4>>();
    return turnedBox({x + width / 2, y + height / 2}, {width, height},
                     std::fmod(degrees.get<double>(), 360) * std::numbers::pi / 180);
}

Shape shapeOf(const Json& record, const Size3& size) {
    const Json& segmentation = member(record, "segmentation");
    Polygon polygon;
    if (isBoxAlone(record)) {
        polygon = boxOf(record);
    } else if (segmentation.is_object()) {
        return Shape(slicesOf(runsOf(segmentation, size)));
    } else if (segmentation.front().is_array()) {
        std::ranges::transform(segmentation, std::back_inserter(polygon), ringOf);
        // A part without area takes nothing from the others.
        const auto isLine = [](const kernels::Ring& ring) { return ring.size() < 3; };
        if (!std::ranges::all_of(polygon, isLine)) {
            std::erase_if(polygon, isLine);
        }
    } else {
        polygon = {ringOf(segmentation)};
    }
    kernels::checkPolygon(polygon, size);
    return Shape(std::move(polygon));
}

std::string textOf(const Json& value) {
    return value.is_string() ? value.get<std::string>() : "";
}

bool isCrowd(const Json& record) {
    const Json& crowd = member(record, "iscrowd");
    return crowd == true || crowd == "true" || crowd == "True" ||
           wholeNumberOf(crowd).value_or(0) != 0;
}

Json runLengthsOf(const Runs& runs, const Size3& size, bool isCompressed) {
    return {{"size", {size[1], size[0]}},
            {"counts", isCompressed ? Json(formatRuns(runs, size))
                                    : Json(kernels::countsOf(runs, size[0] * size[1]))}};
}

} // namespace voxcaliper::records
