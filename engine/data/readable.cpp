#include "engine/data/readable.h"

#include <fmt/format.h>

#include <cmath>

namespace voxcaliper {

namespace readable {
namespace {

/// It applies to sizes from `least` up to `most`.
struct Conversion {
    std::string_view from;
    double least;
    double most;
    std::string_view to;
    double factor;
};

constexpr double any = std::numeric_limits<double>::max();
constexpr std::array conversions{Conversion{"mm\u00b3", 1e6, any, "L", 1e-6},
                                 Conversion{"mm\u00b3", 1e3, any, "mL", 1e-3},
                                 Conversion{"cm\u00b3", 1e3, any, "L", 1e-3},
                                 Conversion{"mm\u00b2", 1e3, any, "cm\u00b2", 1e-2},
                                 Conversion{"um\u00b3", 1e8, any, "mm\u00b3", 1e-9},
                                 Conversion{"um\u00b2", 1e6, any, "mm\u00b2", 1e-6},
                                 Conversion{"nm\u00b3", 1e8, any, "um\u00b3", 1e-9},
                                 Conversion{"nm\u00b2", 1e6, any, "um\u00b2", 1e-6},
                                 Conversion{"/mm\u00b3", 0, 0.1, "/mL", 1e3},
                                 Conversion{"/mm\u00b2", 0, 0.1, "/cm\u00b2", 1e2},
                                 Conversion{"/um\u00b3", 0, 0.01, "/mm\u00b3", 1e9},
                                 Conversion{"/um\u00b2", 0, 0.01, "/mm\u00b2", 1e6},
                                 Conversion{"/nm\u00b3", 0, 0.01, "/um\u00b3", 1e9},
                                 Conversion{"/nm\u00b2", 0, 0.01, "/um\u00b2", 1e6},
                                 Conversion{"/px\u00b3", 0, any, "/megavoxel", 1e6},
                                 Conversion{"/px\u00b2", 0, any, "/megapixel", 1e6}};

/// With a narrow space between thousands, which reads alike in every country.
std::string grouped(std::string digits) {
    constexpr std::size_t mostUngrouped = 4;
    for (auto place = std::ssize(digits) - 3; digits.size() > mostUngrouped && place > 0;
         place -= 3) {
        digits.insert(place, "\u202f");
    }
    return digits;
}

int decimalsFor(double size, int digits) {
    const double rounded = withDigits(size, digits);
    return size == 0 ? 0
                     : std::max(0, digits - 1 - static_cast<int>(std::floor(std::log10(rounded))));
}

/// One, or as many as show the distance to 0 % or 100 %.
int decimalsForPercent(double size) {
    const double gap = std::min(size, std::abs(100 - size));
    return gap == 0 ? 0 : std::max(1, decimalsFor(gap, 1));
}

std::string written(double value, int decimals, std::string_view mark) {
    constexpr int mostDecimals = 9;
    if (std::isinf(value)) {
        return value < 0 ? "-\u221e" : "\u221e";
    }
    if (decimals > mostDecimals || std::abs(value) >= 1e15) {
        return fmt::format("{:.2e}", value).replace(value < 0 ? 2 : 1, 1, mark);
    }
    const std::string text = fmt::format("{:.{}f}", std::abs(value), decimals);
    const std::size_t point = text.find('.');
    return (value < 0 ? "-" : "") + grouped(text.substr(0, point)) +
           (point == std::string::npos ? "" : std::string(mark) + text.substr(point + 1));
}

} // namespace
} // namespace readable

ReadableUnit readableUnit(double value, const std::string& unit) {
    for (const readable::Conversion& each : readable::conversions) {
        if (each.from == unit && std::abs(value) >= each.least && std::abs(value) < each.most) {
            return {std::string(each.to), each.factor};
        }
    }
    return {unit};
}

std::string readableText(const NamedNumber& number, std::string_view decimalMark) {
    using namespace readable;
    if (!number.words.empty() || std::isnan(number.value)) {
        return number.words.empty() ? "\u2013" : number.words;
    }
    auto [unit, factor] =
        number.isFraction ? ReadableUnit{"%", 100} : readableUnit(number.value, number.unit);
    if (const std::size_t micro = unit.find("um"); micro != std::string::npos) {
        unit.replace(micro, 1, "\u00b5");
    }
    const double value = number.value * factor;

    const int decimals = number.isFraction            ? decimalsForPercent(std::abs(value))
                         : value == std::floor(value) ? 0
                                                      : decimalsFor(std::abs(value), number.digits);
    return written(value, decimals, decimalMark) + (unit.empty() ? "" : ' ' + unit);
}

} // namespace voxcaliper
