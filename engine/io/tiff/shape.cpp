#include "engine/io/tiff/descriptions.h"

#include <nlohmann/json.hpp>

#include <fmt/format.h>

// tifffile notes the shape of the array that it wrote, and perhaps names its axes.
namespace voxcaliper::io {

namespace {

/// One that runs from page to page.
struct PageAxis {
    int size;
    /// C, Z or T, or else 0.
    char name;
};

/// Those longer than 1, the fastest first.
std::vector<PageAxis> pageAxesIn(const nlohmann::json& json, const TiffTags& tags) {
    std::vector<Index> shape;
    for (const auto& side : json["shape"]) {
        shape.push_back(side.is_number_unsigned() ? std::clamp<Index>(side, 1, mostPlanes) : 1);
    }
    for (Index inPage = 1; !shape.empty() && inPage < tags.pagePixels * tags.samples;
         shape.pop_back()) {
        inPage *= shape.back();
    }
    const std::string names = json.contains("axes") && json["axes"].is_string() ? json["axes"] : "";
    std::vector<PageAxis> axes;
    for (std::size_t i = shape.size(); i-- > 0;) {
        const char name = i < names.size() ? names[i] : '\0';
        if (shape[i] > 1) {
            axes.push_back({static_cast<int>(shape[i]),
                            name == 'C' || name == 'Z' || name == 'T' ? name : '\0'});
        }
    }
    return axes;
}

/// Each way to call up to three axes C, Z and T that agrees with their names. A lone axis without a
/// name holds slices.
std::vector<std::string> ordersFor(const std::vector<PageAxis>& axes) {
    if (axes.size() == 1 && axes.front().name == 0) {
        return {"Z"};
    }
    std::vector<std::string> orders;
    for (const std::string all : {"ZCT", "CZT", "ZTC", "CTZ", "TZC", "TCZ"}) {
        const std::string order = all.substr(0, axes.size());
        const auto agrees = [](const PageAxis& axis, char name) {
            return axis.name == 0 || axis.name == name;
        };
        if (std::ranges::equal(axes, order, agrees) && std::ranges::count(orders, order) == 0) {
            orders.push_back(order);
        }
    }
    return orders;
}

TiffLayout layoutFor(const std::vector<PageAxis>& axes, const std::string& order) {
    const auto size = [&](char name) {
        return order.find(name) == std::string::npos ? 1 : axes[order.find(name)].size;
    };
    TiffLayout layout{.name = std::string(order.rbegin(), order.rend()) + "YX",
                      .grid = {.size = {1, 1, size('Z')}},
                      .channels = size('C'),
                      .timepoints = size('T'),
                      .showsPalette = true};
    layout.name += fmt::format(": C {}, Z {}, T {}", size('C'), size('Z'), size('T'));
    return layout;
}

} // namespace

std::vector<TiffLayout> parseShape(const TiffTags& tags) {
    const auto json = nlohmann::json::parse(tags.description, nullptr, false);
    if (!json.is_object() || !json.contains("shape")) {
        return {};
    }
    std::vector<PageAxis> axes = pageAxesIn(json, tags);
    Index planes = 1;
    for (const PageAxis& axis : axes) {
        planes = std::min(planes * axis.size, mostPlanes + 1);
    }
    if (planes > mostPlanes ||
        (planes != tags.pages && (tags.pages > 1 || !json.contains("truncated")))) {
        return {};
    }
    // Further axes, such as a stage's positions, make series.
    int positions = 1;
    for (; axes.size() > 3 && axes.back().name == 0; axes.pop_back()) {
        positions *= axes.back().size;
    }
    const std::vector<std::string> orders = ordersFor(axes);
    if (orders.empty()) {
        throw Error("Its array has axes besides x, y, z, time and channels; save it as OME-TIFF.");
    }
    const bool hasUnit = json.contains("unit") && json["unit"].is_string();
    const std::string unit = hasUnit ? json["unit"] : "";
    const bool hasSpacing = hasUnit && json.contains("spacing") && json["spacing"].is_number();
    std::vector<TiffLayout> layouts;
    Index budget = mostPlanes;
    for (const std::string& order : orders) {
        for (int position = 0; position < positions; ++position) {
            TiffLayout& layout = layouts.emplace_back(layoutFor(axes, order));
            layout.name += positions > 1 ? fmt::format(", position {}", position) : "";
            layout.isGuess = orders.size() > 1;
            makeRoom(layout, budget);
            assignPages(layout, order, position * static_cast<int>(layout.planes.size()));
            calibrateLikeImageJ(layout, tags, {unit, unit, unit},
                                hasSpacing ? json["spacing"].get<double>() : 0);
        }
    }
    return layouts;
}

} // namespace voxcaliper::io
