#include "engine/annotations/records.h"

#include <charconv>
#include <unordered_set>

// Converters from XML and CSV often leave their numbers as text.
namespace voxcaliper::records {

namespace {

/// Makes `key` of each annotation one of the list's ids, where "7" or 7 is all that differs.
void respellIds(Json& annotations, const char* key, const Json& list) {
    std::unordered_set<std::string> ids;
    std::map<Index, Json> byNumber;
    for (const Json& entry : list) {
        const Json& id = member(entry, "id");
        ids.insert(idOf(id));
        if (const std::optional<Index> number = wholeNumberOf(id)) {
            byNumber.emplace(*number, id);
        }
    }
    for (Json& record : annotations) {
        const Json& id = member(record, key);
        const std::optional<Index> number = wholeNumberOf(id);
        if (number && byNumber.contains(*number) && !ids.contains(idOf(id))) {
            record[key] = byNumber.at(*number);
        }
    }
}

} // namespace

void readTextAsNumbers(Json& value) {
    if (value.is_array()) {
        std::ranges::for_each(value, readTextAsNumbers);
    } else if (value.is_string()) {
        std::string_view text = value.get_ref<const std::string&>();
        text.remove_prefix(std::min(text.find_first_not_of(" +"), text.size()));
        text = text.substr(0, text.find_last_not_of(' ') + 1);
        double number = 0;
        const auto [end, status] = std::from_chars(text.data(), text.data() + text.size(), number);
        if (status != std::errc() || end != text.data() + text.size()) {
            return;
        }
        const bool isWhole =
            text.find_first_not_of("-0123456789") == std::string::npos && std::abs(number) < 0x1p53;
        value = isWhole                 ? Json(static_cast<Index>(number))
                : std::isfinite(number) ? Json(number)
                                        : Json();
    }
}

void readMeasuresAsNumbers(Json& record) {
    constexpr std::array<std::string_view, 7> keys{"bbox", "segmentation", "score",    "area",
                                                   "poly", "iscrowd",      "keypoints"};
    if (!record.is_object()) {
        return;
    }
    for (auto& [key, value] : record.get_ref<Json::object_t&>()) {
        if (value.is_number()) {
            continue;
        }
        if (std::ranges::count(keys, key) > 0) {
            readTextAsNumbers(value);
        } else if (key == "attributes" && value.contains("rotation")) {
            readTextAsNumbers(value["rotation"]);
        }
    }
}

void readFileAsNumbers(Json& file) {
    if (file.is_array()) {
        std::ranges::for_each(file, readMeasuresAsNumbers);
    } else if (member(file, "annotations").is_array()) {
        Json& annotations = file["annotations"];
        readFileAsNumbers(annotations);
        respellIds(annotations, "image_id", member(file, "images"));
        respellIds(annotations, "category_id", member(file, "categories"));
    }
}

} // namespace voxcaliper::records
