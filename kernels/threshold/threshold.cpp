#include "kernels/threshold/threshold.h"

#include "kernels/threshold/marking.h"

namespace voxcaliper::kernels {

namespace {

void mark(const Device& device, const Pixels& pixels, const threshold::Marking& marking,
          std::uint8_t* mask) {
    (device.isCuda() ? threshold::markOnCuda : threshold::markOnCpu)(device, pixels, marking, mask);
}

} // namespace

void markAbove(const Device& device, const Pixels& pixels, double level, std::uint8_t* mask) {
    mark(device, pixels, {.range = {std::nextafter(level, infinity), infinity}}, mask);
}

void markAtOrBelow(const Device& device, const Pixels& pixels, double level, std::uint8_t* mask) {
    mark(device, pixels, {.range = {-infinity, level}}, mask);
}

void markWithin(const Device& device, const Pixels& pixels, const ValueRange& range,
                std::uint8_t* mask) {
    mark(device, pixels, {range}, mask);
}

void markEqual(const Device& device, const Pixels& pixels, double label, std::uint8_t* mask) {
    mark(device, pixels, {.range = {label, label}}, mask);
}

void markNonZero(const Device& device, const Pixels& pixels, std::uint8_t* mask) {
    mark(device, pixels, {.range = {-infinity, infinity}, .skipsZero = true}, mask);
}

} // namespace voxcaliper::kernels
