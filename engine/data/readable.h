#pragma once

#include "engine/data/numbers.h"

/// Numbers as people write them, for the screen. Files keep the image's unit and every digit.
namespace voxcaliper {

/// A unit, and the factor that turns a value into it.
struct ReadableUnit {
    std::string unit;
    double factor = 1;
};

/// The unit that suits a value of this size, such as mL or L for a large volume in cubic mm.
ReadableUnit readableUnit(double value, const std::string& unit);

/// Such as "40.5 L", "7.9 %", "2.12 mm" or "1 204 311". A count is never rounded, and a fraction
/// reads 0 % or 100 % only where it is exactly that.
std::string readableText(const NamedNumber& number, std::string_view decimalMark = ".");

} // namespace voxcaliper
