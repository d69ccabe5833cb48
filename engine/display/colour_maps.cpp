#include "engine/display/colour_maps.h"

#include "engine/io/json.h"

#include <cmath>

namespace voxcaliper {

Rgb ColourMap::at(double share) const {
    const double place = std::clamp(share, 0.0, 1.0) * static_cast<double>(stops.size() - 1);
    const std::size_t before = std::min(static_cast<std::size_t>(place), stops.size() - 2);
    Rgb colour{};
    std::ranges::transform(stops[before], stops[before + 1], colour.begin(),
                           [&](double from, double to) {
                               return from + (to - from) * (place - static_cast<double>(before));
                           });
    return colour;
}

Rgb colourOfHex(const std::string& text) {
    const auto part = [&](int i) {
        return std::stoi(text.substr(1 + 2 * i, 2), nullptr, 16) / 255.0;
    };
    return {part(0), part(1), part(2)};
}

const std::vector<ColourMap>& colourMaps() {
    static const std::vector<ColourMap> all = [] {
        constexpr std::string_view text =
#include "colour_maps.inc"
            ;
        std::vector<ColourMap> maps;
        for (const Json& entry : parseJson(text)) {
            ColourMap& map = maps.emplace_back(entry.at("name"));
            std::ranges::transform(entry.at("stops").get<std::vector<std::string>>(),
                                   std::back_inserter(map.stops), colourOfHex);
        }
        return maps;
    }();
    return all;
}

ColourMap colourMapNamed(const std::string& name) {
    if (name.size() == 7 && name[0] == '#' &&
        name.find_first_not_of("0123456789abcdefABCDEF", 1) == std::string::npos) {
        return {name, {{}, colourOfHex(name)}};
    }
    const auto found = std::ranges::find(colourMaps(), name, &ColourMap::name);
    return found == colourMaps().end() ? colourMaps().front() : *found;
}

} // namespace voxcaliper
