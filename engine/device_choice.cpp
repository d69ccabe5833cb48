#include "engine/device_choice.h"

#include "engine/param.h"
#include "kernels/runtime/error.h"

#include <cstdlib>

namespace voxcaliper {

namespace {

CardLimits limitsAskedFor() {
    const Param megabytes{.label = "VOXCALIPER_CARD_MB", .limits = {1, 1e9}};
    const char* text = std::getenv(megabytes.label.c_str());
    const auto value = text != nullptr && *text != 0 ? parseValue(megabytes, text) : std::nullopt;
    return value ? CardLimits{static_cast<Index>(std::get<double>(*value) * 1e6)} : CardLimits();
}

} // namespace

Device chooseDevice(std::string_view choice, int ordinal) {
    const CardLimits limits = limitsAskedFor();
    try {
        return choice == "cpu" ? Device() : Device::cuda(ordinal, limits);
    } catch (const Error&) {
        if (choice == "cuda") {
            throw;
        }
        return {};
    }
}

} // namespace voxcaliper
