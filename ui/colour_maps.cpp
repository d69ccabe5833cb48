#include "ui/colour_maps.h"

#include "ui/widgets.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>

namespace voxcaliper::ui {

namespace {

ColourMap parseColours(const QJsonValue& entry) {
    ColourMap map{entry["name"].toString().toStdString()};
    for (const auto stop : entry["stops"].toArray()) {
        map.stops.emplace_back(stop.toString());
    }
    return map;
}

VolumePreset parsePreset(const QJsonValue& entry) {
    VolumePreset preset{parseColours(entry)};
    for (const auto opacity : entry["opacities"].toArray()) {
        preset.opacities.push_back(opacity.toDouble());
    }
    if (entry["range"].isArray()) {
        preset.range = {entry["range"][0].toDouble(), entry["range"][1].toDouble()};
    }
    return preset;
}

template <class Entry>
std::vector<Entry> parseAll(const QString& resource, Entry (*parse)(const QJsonValue&)) {
    std::vector<Entry> entries;
    for (const auto entry : QJsonDocument::fromJson(readResource(resource)).array()) {
        entries.push_back(parse(entry));
    }
    return entries;
}

template <class Stop, class Part>
double interpolate(const std::vector<Stop>& stops, double share, const Part& part) {
    const double place = std::clamp(share, 0.0, 1.0) * static_cast<double>(stops.size() - 1);
    const std::size_t before = std::min(static_cast<std::size_t>(place), stops.size() - 2);
    return std::lerp(std::invoke(part, stops[before]), std::invoke(part, stops[before + 1]),
                     place - static_cast<double>(before));
}

} // namespace

QColor ColourMap::at(double share) const {
    const auto level = [&](auto part) { return qRound(interpolate(stops, share, part)); };
    return {level(&QColor::red), level(&QColor::green), level(&QColor::blue)};
}

double VolumePreset::opacityAt(double share) const {
    return interpolate(opacities, share, std::identity());
}

const std::vector<ColourMap>& colourMaps() {
    static const auto all = parseAll(":/colour_maps.json", parseColours);
    return all;
}

const std::vector<VolumePreset>& volumePresets() {
    static const auto all = parseAll(":/volume_presets.json", parsePreset);
    return all;
}

const ColourMap& colourMapNamed(const std::string& name) {
    const auto found = std::ranges::find(colourMaps(), name, &ColourMap::name);
    return found == colourMaps().end() ? colourMaps().front() : *found;
}

const VolumePreset& volumePresetNamed(const std::string& name) {
    const auto found = std::ranges::find(
        volumePresets(), name, [](const VolumePreset& each) { return each.colours.name; });
    return found == volumePresets().end() ? volumePresets().front() : *found;
}

} // namespace voxcaliper::ui
