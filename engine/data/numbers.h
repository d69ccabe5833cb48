#pragma once

#include <string>
#include <vector>

namespace voxcaliper {

struct NamedNumber {
    /// Its name in JSON and tables; users' scripts rely on it.
    std::string key;
    std::string label;
    double value;
    std::string unit;
};

using Numbers = std::vector<NamedNumber>;

/// The largest of 1, 2 and 5 times a power of ten that is at most `value`.
double roundStepBelow(double value);

/// The number that one gets by typing its first significant digits.
double withDigits(double value, int digits);

} // namespace voxcaliper
