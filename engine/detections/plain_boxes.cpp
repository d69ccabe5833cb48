#include "engine/detections/plain_boxes.h"

#include "kernels/runtime/platform.h"

#include <simdjson.h>

namespace voxcaliper::detections {

namespace {

namespace ondemand = simdjson::ondemand;

bool readBox(ondemand::value list, std::array<double, 4>& box) {
    std::size_t count = 0;
    for (auto number : list.get_array()) {
        box.at(count++ % box.size()) = number.get_double();
    }
    return count == box.size();
}

bool readRecord(ondemand::object record, PlainBox& plain) {
    int seen = 0;
    for (auto entry : record) {
        ondemand::field field = std::move(entry);
        const std::string_view key = field.escaped_key();
        ondemand::value& value = field.value();
        if (key == "image_id" || key == "category_id") {
            (key == "image_id" ? plain.imageId : plain.categoryId) = value.get_int64();
            seen |= key == "image_id" ? 1 : 2;
        } else if (key == "score") {
            plain.score = value.get_double();
            seen |= 4;
        } else if (key == "bbox" && readBox(value, plain.box)) {
            seen |= 8;
        } else if ((key != "id" && key != "area") || !std::isfinite(value.get_double().value())) {
            return false;
        }
    }
    return seen == 15;
}

} // namespace

std::optional<std::vector<PlainBox>> plainBoxesIn(std::string& text) {
    constexpr std::size_t shortestRecord = 56;
    text.reserve(text.size() + simdjson::SIMDJSON_PADDING);
    std::vector<PlainBox> boxes;
    boxes.reserve(text.size() / shortestRecord);
    platform::preferHugePages(boxes.data(),
                              static_cast<Index>(boxes.capacity() * sizeof(PlainBox)));
    try {
        ondemand::parser parser;
        ondemand::document list = parser.iterate(text.data(), text.size(), text.capacity());
        for (ondemand::value record : list.get_array()) {
            const std::size_t start = record.raw_json_token().data() - text.data();
            if (!readRecord(record.get_object(), boxes.emplace_back())) {
                return std::nullopt;
            }
            boxes.back().text = {start, text.find('}', start) + 1 - start};
        }
        return list.at_end() ? std::optional(std::move(boxes)) : std::nullopt;
    } catch (const simdjson::simdjson_error&) {
        return std::nullopt;
    }
}

} // namespace voxcaliper::detections
