#pragma once

#include <optional>
#include <string>
#include <string_view>

/// The units that files name, in all their spellings.
namespace voxcaliper::io {

/// So many of one of our units.
struct Length {
    double value = 0;
    std::string unit;
};

/// What one of that unit is, such as 25.4 mm for "inch"; nothing for a word that is no length.
std::optional<Length> lengthOfUnit(std::string_view spelling);

/// How many of `unit` make one `other`; NaN where they cannot be compared.
double unitsPer(const std::string& unit, const Length& other);

/// NaN for a word that is no span of time.
double secondsPer(std::string_view spelling);

/// Frames count as one.
bool isTimeUnit(std::string_view spelling);

} // namespace voxcaliper::io
