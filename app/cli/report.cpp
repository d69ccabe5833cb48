#include "app/cli/report.h"

#include "engine/data/text.h"

#include <fmt/format.h>

#include <iostream>

namespace voxcaliper::cli {

namespace {

std::string textOf(const Json& value) {
    if (value.is_object() && !value.contains("label")) {
        return listed(value.items(),
                      [](const auto& entry) { return entry.key() + '=' + textOf(entry.value()); });
    }
    if (value.is_object()) {
        return fmt::format("{} {}", textOf(value["label"]), textOf(value["name"]));
    }
    if (value.is_array()) {
        return listed(value, textOf);
    }
    if (value.is_number_float()) {
        return std::isnan(value.get<double>()) ? "none"
                                               : fmt::format("{:.7g}", value.get<double>());
    }
    if (value.is_null()) {
        return "unknown";
    }
    return value.is_string() ? value.get<std::string>() : value.dump();
}

} // namespace

void addNumbers(Report& report, const Numbers& numbers) {
    for (const NamedNumber& number : numbers) {
        const bool isCount = number.unit.empty() && std::abs(number.value) < 0x1p53 &&
                             number.value == std::floor(number.value);
        if (isCount) {
            report.fields[number.key] = static_cast<Index>(number.value);
        } else {
            report.fields[number.key] = number.value;
        }
        report.units[number.key] = number.unit;
    }
}

void addCardMemory(Report& report, const Device& device) {
    if (device.isCuda()) {
        report.fields["card_mb"] = static_cast<double>(device.peakBytesOnCard()) / 1e6;
    }
}

void printJson(const Report& report) {
    Json object = report.fields;
    for (const auto& [key, unit] : report.units) {
        if (!unit.empty() && object.contains(key)) {
            object[key + "_unit"] = unit;
        }
    }
    object["notices"] = report.notices;
    std::cout << object.dump(-1, ' ', false, Json::error_handler_t::replace) << '\n';
}

void printText(const Report& report) {
    std::size_t width = 11;
    for (const auto& [key, value] : report.fields.items()) {
        width = std::max(width, key.size());
    }
    for (const auto& [key, value] : report.fields.items()) {
        const auto unit = report.units.find(key);
        const bool hasUnit = unit != report.units.end() && !unit->second.empty() &&
                             !(value.is_number_float() && std::isnan(value.get<double>()));
        std::cout << fmt::format("{:<{}} {}{}\n", key, width, textOf(value),
                                 hasUnit ? ' ' + unit->second : "");
    }
}

} // namespace voxcaliper::cli
