#include "engine/annotations/records.h"

#include "kernels/runtime/error.h"

namespace voxcaliper::records {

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
        throw Error("a width or height that is no whole number from 1 to 65,536");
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

Json runLengthsOf(const Runs& runs, const Size3& size, bool isCompressed) {
    return {{"size", {size[1], size[0]}},
            {"counts", isCompressed ? Json(formatRuns(runs, size))
                                    : Json(kernels::countsOf(runs, size[0] * size[1]))}};
}

} // namespace voxcaliper::records
