#include "engine/io/tiff/layout.h"

#include "kernels/runtime/error.h"

#include <nlohmann/json.hpp>
#include <pugixml.hpp>

#include <fmt/format.h>

#include <charconv>
#include <numeric>
#include <sstream>

namespace voxcaliper::io {

namespace {

constexpr Index mostPlanes = Index{1} << 22;

struct Length {
    /// 0 where it is not known.
    double value = 0;
    std::string unit;
};

Error badMetadata(std::string_view what) {
    return Error{fmt::format("Its ImageJ or OME description has no valid {}.", what)};
}

double numberIn(std::string_view text, std::string_view what, double otherwise) {
    text.remove_prefix(std::min(text.size(), text.find_first_not_of(' ')));
    text = text.substr(0, text.find_last_not_of(" \r") + 1);
    const auto [end, status] = std::from_chars(text.begin(), text.end(), otherwise);
    if (!text.empty() &&
        (status != std::errc() || end != text.end() || !std::isfinite(otherwise))) {
        throw badMetadata(what);
    }
    return otherwise;
}

int countIn(std::string_view text, std::string_view what, int otherwise, int least = 1) {
    const double count = numberIn(text, what, otherwise);
    if (count < least || count > mostPlanes || count != std::floor(count)) {
        throw badMetadata(what);
    }
    return static_cast<int>(count);
}

/// In one of our units; without a value where the unit is none that we know.
Length standardised(const Length& length) {
    // ImageJ escapes its micro sign and its angstrom, or keeps them in Latin-1.
    static const std::map<std::string_view, Length> others{
        {"\\u00B5m", {1, "um"}}, {"\\u00b5m", {1, "um"}},  {"\\u03BCm", {1, "um"}},
        {"\xb5m", {1, "um"}},    {"\\u00C5", {0.1, "nm"}}, {"\u00c5", {0.1, "nm"}},
        {"\u212b", {0.1, "nm"}}, {"pm", {0.001, "nm"}}};
    const auto other = others.find(length.unit);
    const double value = std::abs(length.value) * (other == others.end() ? 1 : other->second.value);
    const auto unit = other == others.end() ? standardUnit(length.unit) : other->second.unit;
    return unit && value > 1e-12 && value < 1e12 ? Length{value, *unit} : Length{};
}

void calibrate(TiffLayout& layout, const std::array<Length, 3>& steps) {
    const Length x = standardised(steps[0]);
    const std::optional<double> scale = millimetresPer(x.unit);
    if (!scale || !millimetresPer(standardised(steps[1]).unit)) {
        // ImageJ turns a picture's print density into inches.
        if (steps[0].value > 0 && !steps[0].unit.empty() && x.unit != pixelUnit) {
            layout.notices.push_back(fmt::format(
                "Its scale in \"{}\" is not taken as a calibration, so lengths are in px.",
                steps[0].unit));
        }
        return;
    }
    layout.grid.unit = x.unit;
    for (int axis = 0; axis < 3; ++axis) {
        const Length step = standardised(steps.at(axis));
        if (const std::optional<double> own = millimetresPer(step.unit)) {
            layout.grid.spacing.at(axis) = step.value * (*own / *scale);
            layout.grid.spacingIsKnown.at(axis) = true;
        }
    }
}

Index extentOf(const TiffLayout& layout, char axis) {
    return axis == 'Z' ? layout.grid.size[2] : axis == 'C' ? layout.channels : layout.timepoints;
}

/// `budget` is what is left of the planes that one description may name.
void makeRoom(TiffLayout& layout, Index& budget) {
    const Index perTime = layout.channels * layout.grid.size[2];
    budget -= std::min(perTime, mostPlanes + 1) * layout.timepoints;
    if (budget < 0) {
        throw Error("Its ImageJ or OME description is past the limit of 4 million planes.");
    }
    layout.planes.resize(perTime * layout.timepoints);
}

TiffLayout parseImageJ(const TiffTags& tags) {
    std::map<std::string, std::string> fields;
    std::istringstream lines(tags.description);
    for (std::string key, value;
         std::getline(lines >> std::ws, key, '=') && std::getline(lines, value);) {
        fields[key] = value.erase(value.find_last_not_of(" \r") + 1);
    }
    TiffLayout layout;
    const int images = countIn(fields["images"], "images", tags.pages);
    layout.channels = countIn(fields["channels"], "channels", 1);
    layout.timepoints = countIn(fields["frames"], "frames", 1);
    layout.grid.size[2] = countIn(fields["slices"], "slices",
                                  std::max(1, images / layout.channels / layout.timepoints));
    Index budget = mostPlanes;
    makeRoom(layout, budget);
    if (std::ssize(layout.planes) != images || tags.pages > images) {
        throw Error("Its ImageJ description does not agree with the number of its pages.");
    }
    for (int page = 0; page < images; ++page) {
        layout.planes[page].page = page;
    }
    if (fields["cf"] == "0") {
        layout.slope = numberIn(fields["c1"], "c1", 1);
        layout.intercept = numberIn(fields["c0"], "c0", 0);
    } else if (!fields["cf"].empty()) {
        layout.notices.emplace_back(
            "Its ImageJ value calibration is no straight line, and is not applied.");
    }
    const auto unit = [&](const char* key) {
        return fields[key].empty() ? fields["unit"] : fields[key];
    };
    const auto step = [&](int axis) {
        return tags.resolution.at(axis) > 0 ? 1 / tags.resolution.at(axis) : 0;
    };
    calibrate(layout, {{{step(0), unit("unit")},
                        {step(1), unit("yunit")},
                        {numberIn(fields["spacing"], "spacing", 0), unit("zunit")}}});
    return layout;
}

/// Where the plane with this number lies among ours. `order` has C, Z and T, the fastest first.
Index ourPlane(const TiffLayout& layout, std::string_view order, Index plane) {
    Index ours = 0;
    for (const char axis : order) {
        const Index stride =
            (axis == 'C' ? 1 : layout.channels) * (axis == 'T' ? layout.grid.size[2] : 1);
        ours += plane % extentOf(layout, axis) * stride;
        plane /= extentOf(layout, axis);
    }
    return ours;
}

/// tifffile notes the shape of the array that it wrote, and perhaps names its axes.
std::vector<TiffLayout> parseShape(const TiffTags& tags) {
    const auto json = nlohmann::json::parse(tags.description, nullptr, false);
    const nlohmann::json none;
    std::vector<Index> shape;
    for (const auto& side : json.is_object() && json.contains("shape") ? json["shape"] : none) {
        shape.push_back(side.is_number_unsigned() ? std::clamp<Index>(side, 1, mostPlanes) : 1);
    }
    const std::string axes = json.contains("axes") && json["axes"].is_string() ? json["axes"] : "";
    Index inPage = 1;
    for (; !shape.empty() && inPage < tags.pagePixels * tags.samples; shape.pop_back()) {
        inPage *= shape.back();
    }
    const double planes = std::accumulate(shape.begin(), shape.end(), 1.0, std::multiplies());
    if (planes > mostPlanes ||
        (planes != tags.pages && (tags.pages > 1 || !json.contains("truncated")))) {
        return {};
    }
    std::map<char, int> sizes;
    std::string order;
    for (std::size_t i = shape.size(); i-- > 0;) {
        if (const char axis = i < axes.size() && (axes[i] == 'C' || axes[i] == 'T') ? axes[i] : 'Z';
            shape[i] > 1) {
            sizes[axis] = static_cast<int>(shape[i]);
            order += axis;
        }
    }
    TiffLayout layout;
    if (order.size() > sizes.size()) {
        sizes = {{'Z', static_cast<int>(planes)}};
        order = "Z";
        layout.notices.emplace_back("Its array has more than three axes and does not name them "
                                    "all, so every page counts as a slice.");
    }
    layout.channels = std::max(1, sizes['C']);
    layout.grid.size[2] = std::max(1, sizes['Z']);
    layout.timepoints = std::max(1, sizes['T']);
    layout.planes.resize(static_cast<std::size_t>(planes));
    for (int page = 0; page < std::ssize(layout.planes); ++page) {
        layout.planes[ourPlane(layout, order, page)].page = page;
    }
    return {layout};
}

/// Whatever their namespace prefix.
std::vector<pugi::xml_node> childrenNamed(const pugi::xml_node& parent, std::string_view name) {
    std::vector<pugi::xml_node> found;
    for (const pugi::xml_node& child : parent.children()) {
        if (const std::string_view own = child.name(); own.substr(own.find(':') + 1) == name) {
            found.push_back(child);
        }
    }
    return found;
}

int fileNamedBy(const pugi::xml_node& block, TiffLayout& layout) {
    const std::vector<pugi::xml_node> ids = childrenNamed(block, "UUID");
    const std::string_view ownId = block.root().last_child().attribute("UUID").value();
    if (ids.empty() || ownId == ids.front().child_value()) {
        return 0; // Even where the file has been renamed since.
    }
    std::string name = ids.front().attribute("FileName").value();
    name.erase(0, name.find_last_of("/\\") + 1);
    if (std::ranges::count(layout.files, name) == 0) {
        layout.files.push_back(name);
    }
    return static_cast<int>(std::ranges::find(layout.files, name) - layout.files.begin());
}

/// `nextPage` is where an image that names no pages begins.
void assignPlanes(const pugi::xml_node& pixels, TiffLayout& layout, int& nextPage, Index& budget) {
    const std::string order = pixels.attribute("DimensionOrder").as_string("XYZCT");
    if (!order.starts_with("XY") ||
        !std::ranges::is_permutation(order, std::string_view("XYZCT"))) {
        throw badMetadata("DimensionOrder");
    }
    const auto total = static_cast<int>(layout.planes.size());
    std::vector<pugi::xml_node> blocks = childrenNamed(pixels, "TiffData");
    blocks.resize(std::max<std::size_t>(blocks.size(), 1));
    for (const pugi::xml_node& block : blocks) {
        Index first = 0;
        for (const char axis : {order[4], order[3], order[2]}) {
            const std::string key = std::string("First") + axis;
            first = first * extentOf(layout, axis) +
                    countIn(block.attribute(key.c_str()).value(), key, 0, 0);
        }
        const int file = fileNamedBy(block, layout);
        const int page =
            countIn(block.attribute("IFD").value(), "IFD", file == 0 ? nextPage : 0, 0);
        const int count = countIn(block.attribute("PlaneCount").value(), "PlaneCount",
                                  block.attribute("IFD").empty() ? total : 1, 0);
        const Index planes = std::min<Index>(count, total - first);
        budget -= planes;
        if (planes < 0 || budget < 0) {
            throw badMetadata("TiffData");
        }
        for (int i = 0; i < planes; ++i) {
            layout.planes[ourPlane(layout, std::string_view(order).substr(2), first + i)] = {
                file, page + i};
        }
        nextPage = file == 0 ? page + static_cast<int>(planes) : nextPage;
    }
}

std::vector<TiffLayout> parseOme(const TiffTags& tags) {
    pugi::xml_document xml;
    if (!xml.load_buffer(tags.description.data(), tags.description.size())) {
        throw badMetadata("XML");
    }
    std::vector<TiffLayout> layouts;
    int nextPage = 0;
    std::array budgets{mostPlanes, 2 * mostPlanes};
    for (const pugi::xml_node& image : childrenNamed(xml.document_element(), "Image")) {
        for (const pugi::xml_node& pixels : childrenNamed(image, "Pixels")) {
            TiffLayout& layout = layouts.emplace_back(image.attribute("Name").value());
            const auto count = [&](const char* key) {
                return countIn(pixels.attribute(key).value(), key, 1);
            };
            const std::vector<pugi::xml_node> channels = childrenNamed(pixels, "Channel");
            const int samples = channels.empty()
                                    ? tags.samples
                                    : countIn(channels.front().attribute("SamplesPerPixel").value(),
                                              "SamplesPerPixel", tags.samples);
            layout.channels = std::max(1, count("SizeC") / samples);
            layout.grid.size[2] = count("SizeZ");
            layout.timepoints = count("SizeT");
            for (std::size_t i = 0; samples == 1 && i < channels.size(); ++i) {
                layout.channelNames.emplace_back(channels[i].attribute("Name").value());
            }
            makeRoom(layout, budgets[0]);
            assignPlanes(pixels, layout, nextPage, budgets[1]);
            const auto step = [&](const std::string& key) {
                return Length{numberIn(pixels.attribute(key.c_str()).value(), key, 0),
                              pixels.attribute((key + "Unit").c_str()).as_string("um")};
            };
            calibrate(layout,
                      {step("PhysicalSizeX"), step("PhysicalSizeY"), step("PhysicalSizeZ")});
        }
    }
    if (layouts.empty()) {
        throw Error(
            "Its OME description holds no image; open the set's main file, or convert the set "
            "to one OME-TIFF.");
    }
    return layouts;
}

} // namespace

std::vector<TiffLayout> parseTiffDescription(const TiffTags& tags) {
    if (tags.description.starts_with("ImageJ=")) {
        return {parseImageJ(tags)};
    }
    if (tags.description.starts_with("{\"shape\"") && tags.description.size() < 1 << 20) {
        return parseShape(tags);
    }
    const bool isOme =
        tags.description.find("openmicroscopy.org/Schemas/OME") != std::string::npos ||
        tags.description.find("<OME") != std::string::npos;
    return isOme ? parseOme(tags) : std::vector<TiffLayout>();
}

} // namespace voxcaliper::io
