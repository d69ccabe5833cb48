#pragma once

#include "engine/data/value.h"
#include "engine/io/json.h"
#include "kernels/runtime/device.h"

#include <string>
#include <vector>

namespace voxcaliper::cli {

/// What a command has to say.
struct Report {
    Json fields = Json::object();
    /// By key, for the fields that have one.
    std::map<std::string, std::string> units;
    std::vector<std::string> notices;
    /// Of inputs that failed while the rest went on.
    std::vector<std::string> errors;
};

/// With their units. A whole one that has none is a count.
void addNumbers(Report& report, const Numbers& numbers);

/// Adds nothing for the CPU.
void addCardMemory(Report& report, const Device& device);

/// One JSON object on standard output, with infinity as null, and each unit as KEY_unit.
void printJson(const Report& report);

/// A line for each field on standard output.
void printText(const Report& report);

} // namespace voxcaliper::cli
