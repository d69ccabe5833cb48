#include "engine/device_choice.h"

#include "kernels/runtime/error.h"

namespace voxcaliper {

Device chooseDevice(std::string_view choice, int ordinal) {
    try {
        return choice == "cpu" ? Device() : Device::cuda(ordinal);
    } catch (const Error&) {
        if (choice == "cuda") {
            throw;
        }
        return {};
    }
}

} // namespace voxcaliper
