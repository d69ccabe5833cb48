#include "engine/io/units.h"

#include "engine/data/geometry.h"
#include "engine/io/formats.h"

#include <cmath>
#include <vector>

namespace voxcaliper::io {

namespace {

bool isOneOf(const std::string& word, const std::vector<std::string>& spellings) {
    return std::ranges::any_of(spellings, [&](const std::string& spelling) {
        return word == spelling || (spelling.size() > 2 && word == spelling + 's');
    });
}

} // namespace

std::optional<Length> lengthOfUnit(std::string_view spelling) {
    // Single bytes above 127 are Latin-1.
    static const std::vector<std::pair<Length, std::vector<std::string>>> others{
        {{1e-6, "nm"}, {"fm", "femtometer", "femtometre"}},
        {{1e-3, "nm"}, {"pm", "picometer", "picometre"}},
        {{0.1, "nm"},
         {"a", "\u00c5", "\u00e5", "\u212b", "\xc5", "angstrom", "\u00c5ngstr\u00f6m",
          "\u00e5ngstr\u00f6m"}},
        {{1, "um"}, {"\u00b5", "\u03bc", "\xb5", "microm", "mikrometer"}},
        {{0.0254, "mm"}, {"thou", "mil"}},
        {{25.4 / 72, "mm"}, {"pt"}},
        {{25.4 / 12, "mm"}, {"li"}},
        {{25.4, "mm"}, {"in", "inch", "inches"}},
        {{10, "cm"}, {"dm", "decimeter", "decimetre"}},
        {{0.3048, "m"}, {"ft", "foot", "feet"}},
        {{0.9144, "m"}, {"yd", "yard"}},
        {{10, "m"}, {"dam"}},
        {{100, "m"}, {"hm"}},
        {{1000, "m"}, {"km", "kilometer", "kilometre"}},
        {{1609.344, "m"}, {"mi", "mile"}},
        {{1, "px"}, {"voxel"}}};
    const std::string word = inLowerCase(trimmed(spelling));
    if (const std::optional<std::string> ours = standardUnit(word)) {
        return Length{1, *ours};
    }
    const auto other = std::ranges::find_if(
        others, [&](const auto& entry) { return isOneOf(word, entry.second); });
    return other == others.end() ? std::nullopt : std::optional(other->first);
}

double unitsPer(const std::string& unit, const Length& other) {
    return other.unit == unit ? other.value
                              : other.value * (millimetresPer(other.unit).value_or(NAN) /
                                               millimetresPer(unit).value_or(NAN));
}

double secondsPer(std::string_view spelling) {
    static const std::vector<std::pair<double, std::vector<std::string>>> units{
        {1e-12, {"ps", "picosecond"}},
        {1e-9, {"ns", "nanosecond"}},
        {1e-6, {"us", "\u00b5s", "\u03bcs", "usec", "microsecond"}},
        {1e-3, {"ms", "msec", "millisecond"}},
        {1, {"s", "sec", "second"}},
        {60, {"min", "minute"}},
        {3600, {"h", "hr", "hour"}},
        {86400, {"d", "day"}}};
    const std::string word = inLowerCase(trimmed(spelling));
    const auto found =
        std::ranges::find_if(units, [&](const auto& unit) { return isOneOf(word, unit.second); });
    return found == units.end() ? NAN : found->first;
}

bool isTimeUnit(std::string_view spelling) {
    return secondsPer(spelling) > 0 || isOneOf(inLowerCase(trimmed(spelling)), {"frame"});
}

} // namespace voxcaliper::io
