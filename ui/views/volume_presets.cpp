#include "ui/views/volume_presets.h"

#include "ui/widgets/widgets.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>

namespace voxcaliper::ui {

namespace {

VolumePreset parsePreset(const QJsonValue& entry) {
    VolumePreset preset{{entry["name"].toString().toStdString()}};
    for (const auto stop : entry["stops"].toArray()) {
        preset.colours.stops.push_back(colourOfHex(stop.toString().toStdString()));
    }
    for (const auto opacity : entry["opacities"].toArray()) {
        preset.opacities.push_back(opacity.toDouble());
    }
    if (entry["range"].isArray()) {
        preset.range = {entry["range"][0].toDouble(), entry["range"][1].toDouble()};
    }
    return preset;
}

} // namespace

double VolumePreset::opacityAt(double share) const {
    const double place = std::clamp(share, 0.0, 1.0) * static_cast<double>(opacities.size() - 1);
    const std::size_t before = std::min(static_cast<std::size_t>(place), opacities.size() - 2);
    return std::lerp(opacities[before], opacities[before + 1], place - static_cast<double>(before));
}

const std::vector<VolumePreset>& volumePresets() {
    static const std::vector<VolumePreset> all = [] {
        std::vector<VolumePreset> presets;
        for (const auto entry :
             QJsonDocument::fromJson(readResource(":/volume_presets.json")).array()) {
            presets.push_back(parsePreset(entry));
        }
        return presets;
    }();
    return all;
}

const VolumePreset& volumePresetNamed(const std::string& name) {
    const auto found = std::ranges::find(
        volumePresets(), name, [](const VolumePreset& each) { return each.colours.name; });
    return found == volumePresets().end() ? volumePresets().front() : *found;
}

} // namespace voxcaliper::ui
