#include "engine/io/tiff/descriptions.h"

#include <pugixml.hpp>

#include <cmath>

namespace voxcaliper::io {

namespace {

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

/// Without any folder, since a set's files lie side by side.
std::string fileNameIn(const pugi::xml_attribute& attribute) {
    std::string name = attribute.value();
    return name.erase(0, name.find_last_of("/\\") + 1);
}

/// `numbers` has the place of each name in the layout's files.
int fileNamedBy(const pugi::xml_node& block, TiffLayout& layout,
                std::map<std::string, int>& numbers) {
    const std::vector<pugi::xml_node> ids = childrenNamed(block, "UUID");
    const std::string_view ownId = block.root().last_child().attribute("UUID").value();
    if (ids.empty() || ownId == ids.front().child_value()) {
        return 0; // Even where the file has been renamed since.
    }
    const auto [entry, isNew] =
        numbers.try_emplace(fileNameIn(ids.front().attribute("FileName")), layout.files.size());
    if (isNew) {
        layout.files.push_back(entry->first);
    }
    return entry->second;
}

/// `nextPage` is where an image that names no pages begins.
void assignPlanes(const pugi::xml_node& pixels, TiffLayout& layout, TiffPage& nextPage,
                  Index& budget) {
    const std::string order = pixels.attribute("DimensionOrder").as_string("XYZCT");
    if (!order.starts_with("XY") ||
        !std::ranges::is_permutation(order, std::string_view("XYZCT"))) {
        throw badMetadata("DimensionOrder");
    }
    const auto total = static_cast<int>(layout.planes.size());
    std::vector<pugi::xml_node> blocks = childrenNamed(pixels, "TiffData");
    blocks.resize(std::max<std::size_t>(blocks.size(), 1));
    std::map<std::string, int> fileNumbers{{"", 0}};
    for (const pugi::xml_node& block : blocks) {
        Index first = 0;
        for (const char axis : {order[4], order[3], order[2]}) {
            const std::string key = std::string("First") + axis;
            first = first * extentOf(layout, axis) +
                    countIn(block.attribute(key.c_str()).value(), key, 0, 0);
        }
        const int file = fileNamedBy(block, layout, fileNumbers);
        TiffPage page = file == 0 ? nextPage : TiffPage{0};
        if (!block.attribute("IFD").empty()) {
            page = {0, countIn(block.attribute("IFD").value(), "IFD", 0, 0)};
        }
        const int count = countIn(block.attribute("PlaneCount").value(), "PlaneCount",
                                  block.attribute("IFD").empty() ? total : 1, 0);
        const Index planes = std::min<Index>(count, total - first);
        budget -= planes;
        if (planes < 0 || budget < 0) {
            throw badMetadata("TiffData");
        }
        for (int i = 0; i < planes; ++i, ++page.number) {
            layout.planes[ourPlane(layout, std::string_view(order).substr(2), first + i)] = {file,
                                                                                             page};
        }
        nextPage = file == 0 ? page : nextPage;
    }
}

/// From the planes' positions, where each slice has one and they are evenly spaced; otherwise 0.
Length sliceStepIn(const pugi::xml_node& pixels, Index slices) {
    std::map<int, double> positions;
    std::string unit;
    for (const pugi::xml_node& plane : childrenNamed(pixels, "Plane")) {
        if (plane.attribute("TheC").as_int() == 0 && plane.attribute("TheT").as_int() == 0) {
            positions[plane.attribute("TheZ").as_int()] =
                plane.attribute("PositionZ").as_double(NAN);
            unit = plane.attribute("PositionZUnit").value();
        }
    }
    if (slices < 2 || std::ssize(positions) != slices) {
        return {};
    }
    const double first = positions.begin()->second;
    const double step = (positions.rbegin()->second - first) / static_cast<double>(slices - 1);
    const bool isEven = std::ranges::all_of(positions, [&](const auto& entry) {
        return std::abs((entry.second - first) / step - entry.first) < 0.05;
    });
    return {isEven ? step : 0, unit};
}

void calibrateOme(const pugi::xml_node& pixels, const TiffTags& tags, TiffLayout& layout) {
    const auto step = [&](const std::string& key) {
        return Length{numberIn(pixels.attribute(key.c_str()).value(), key, 0),
                      pixels.attribute((key + "Unit").c_str()).as_string("um")};
    };
    const Length x = step("PhysicalSizeX");
    const Length y = step("PhysicalSizeY");
    const Length z = step("PhysicalSizeZ");
    if (x.value == 0) {
        calibrateByResolution(layout, tags);
    } else {
        calibrate(layout, {x, y.value == 0 ? x : y,
                           z.value == 0 ? sliceStepIn(pixels, layout.grid.size[2]) : z});
    }
}

/// The planes' own times, or else the planned interval.
TimeStamps timeStampsOf(const pugi::xml_node& pixels, int count) {
    const auto secondsIn = [](const pugi::xml_node& node, const std::string& key) {
        return node.attribute(key.c_str()).as_double(NAN) *
               secondsPer(node.attribute((key + "Unit").c_str()).as_string("s"));
    };
    std::vector<double> seconds(count, NAN);
    for (const pugi::xml_node& plane : childrenNamed(pixels, "Plane")) {
        if (const int time = plane.attribute("TheT").as_int();
            time >= 0 && time < count && plane.attribute("TheC").as_int() == 0 &&
            plane.attribute("TheZ").as_int() == 0) {
            seconds[time] = secondsIn(plane, "DeltaT");
        }
    }
    const TimeStamps own(seconds);
    return own.areKnown() ? own : TimeStamps::every(secondsIn(pixels, "TimeIncrement"), count);
}

/// Writers that know no colours leave them all white, or all alike.
std::vector<Rgb> coloursOf(const std::vector<pugi::xml_node>& channels) {
    std::vector<Rgb> colours;
    for (const pugi::xml_node& channel : channels) {
        const long long rgba = channel.attribute("Color").as_llong(-1);
        const auto part = [&](int shift) { return static_cast<double>(rgba >> shift & 255) / 255; };
        colours.push_back({part(24), part(16), part(8)});
    }
    const bool areAlike = std::ranges::adjacent_find(colours, std::not_equal_to()) == colours.end();
    return areAlike || std::ranges::count(colours, Rgb{}) > 0 ? std::vector<Rgb>() : colours;
}

} // namespace

std::string omeMetadataFileOf(const std::string& description) {
    pugi::xml_document xml;
    if (description.find("BinaryOnly") != std::string::npos) {
        xml.load_buffer(description.data(), description.size());
    }
    const std::vector<pugi::xml_node> links = childrenNamed(xml.document_element(), "BinaryOnly");
    return links.empty() ? "" : fileNameIn(links.front().attribute("MetadataFile"));
}

std::vector<TiffLayout> parseOme(const TiffTags& tags) {
    pugi::xml_document xml;
    if (!xml.load_buffer(tags.description.data(), tags.description.size())) {
        throw badMetadata("XML");
    }
    std::vector<TiffLayout> layouts;
    TiffPage nextPage{0};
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
            layout.channelColours = samples == 1 ? coloursOf(channels) : std::vector<Rgb>();
            makeRoom(layout, budgets[0]);
            assignPlanes(pixels, layout, nextPage, budgets[1]);
            calibrateOme(pixels, tags, layout);
            layout.timeStamps = timeStampsOf(pixels, layout.timepoints);
        }
    }
    if (layouts.empty()) {
        throw Error("Its OME description holds no image.");
    }
    return layouts;
}

} // namespace voxcaliper::io
