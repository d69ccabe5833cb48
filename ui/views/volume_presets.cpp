#include "ui/views/volume_presets.h"

#include "ui/widgets/widgets.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <set>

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
    preset.isProjection = entry["projection"].toBool();
    return preset;
}

} // namespace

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

std::vector<TransferPoint> transferOf(const LayerStyle& style, const ValueRange& window) {
    if (!style.transfer.empty()) {
        return style.transfer;
    }
    const VolumePreset& preset = volumePresetNamed(style.volumePreset);
    const ColourMap colours =
        preset.colours.stops.empty() ? colourMapNamed(style.colourMap) : preset.colours;
    const auto [low, high] = preset.range.value_or(window);
    std::vector<TransferPoint> opacities;
    opacities.reserve(preset.opacities.size());
    for (const double opacity : preset.opacities) {
        opacities.push_back({static_cast<double>(opacities.size()) /
                                 static_cast<double>(preset.opacities.size() - 1),
                             opacity});
    }
    std::set<double> shares;
    for (const std::size_t count : {colours.stops.size(), opacities.size()}) {
        for (std::size_t i = 0; i < count; ++i) {
            shares.insert(static_cast<double>(i) / static_cast<double>(count - 1));
        }
    }
    std::vector<TransferPoint> points;
    points.reserve(shares.size());
    for (const double share : shares) {
        points.push_back(
            {std::lerp(low, high, share), transferAt(opacities, share).opacity, colours.at(share)});
    }
    return points;
}

TransferPoint transferAt(const std::vector<TransferPoint>& points, double value) {
    const auto after = std::ranges::upper_bound(points, value, {}, &TransferPoint::value);
    if (after == points.begin() || after == points.end()) {
        const TransferPoint& end = after == points.begin() ? points.front() : points.back();
        return {value, end.opacity, end.colour};
    }
    const TransferPoint& before = after[-1];
    const double share = (value - before.value) / (after->value - before.value);
    return {value, std::lerp(before.opacity, after->opacity, share),
            before.colour + (after->colour - before.colour) * share};
}

} // namespace voxcaliper::ui
