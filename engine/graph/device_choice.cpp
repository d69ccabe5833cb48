#include "engine/graph/device_choice.h"

#include "engine/graph/param.h"
#include "kernels/runtime/error.h"

#include <cstdlib>

namespace voxcaliper {

namespace {

/// Devices are chosen on the main thread, as a program starts.
std::string reasonForCpu;

void takeMegabytes(const char* variable, double least, Index& bytes) {
    const Param megabytes{.label = variable, .limits = {least, 1e9}};
    const char* text = std::getenv(variable);
    if (const auto value =
            text != nullptr && *text != 0 ? parseValue(megabytes, text) : std::nullopt) {
        bytes = static_cast<Index>(std::get<double>(*value) * 1e6);
    }
}

} // namespace

Device chooseDevice(std::string_view choice, int ordinal) {
    CardLimits limits;
    takeMegabytes("VOXCALIPER_CARD_MB", 1, limits.memoryBytes);
    takeMegabytes("VOXCALIPER_CARD_SPARE_MB", 0, limits.spareBytes);
    reasonForCpu.clear();
    try {
        return choice == "cpu" ? Device() : Device::cuda(ordinal, limits);
    } catch (const Error& error) {
        if (choice == "cuda") {
            throw;
        }
        reasonForCpu = error.what();
        return {};
    }
}

std::string whyNoCard() {
    return reasonForCpu;
}

} // namespace voxcaliper
