#include "engine/data/numbers.h"

#include <fmt/format.h>

#include <charconv>
#include <cmath>

namespace voxcaliper {

double withDigits(double value, int digits) {
    const std::string text = fmt::format("{:.{}g}", value, digits);
    std::from_chars(text.data(), text.data() + text.size(), value);
    return value;
}

double roundStepBelow(double value) {
    if (!std::isnormal(value) || value < 0) {
        return 1;
    }
    const double decade = std::pow(10.0, std::floor(std::log10(value)));
    for (const double factor : {5.0, 2.0}) {
        if (factor * decade <= value) {
            return factor * decade;
        }
    }
    return decade;
}

} // namespace voxcaliper
