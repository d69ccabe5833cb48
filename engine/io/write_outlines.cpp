#include "engine/data/label_runs.h"
#include "engine/io/json.h"
#include "engine/io/writers.h"
#include "kernels/masks/polygons.h"

#include <fmt/format.h>
#include <zip.h>

#include <deque>

namespace voxcaliper::io {

namespace outlines {
namespace {

using kernels::Polygon;
using kernels::Ring;

/// Calls `visit(segment, z, runs)`, slice by slice.
void forEachPatch(const Image& labels, const Device& device, const auto& visit) {
    std::map<std::pair<int, Index>, Segment> segments;
    Index voxels = 0;
    for (const Region& region : regionsOf(labels, device.share(0, 0))) {
        segments[{region.segment.layer, region.segment.label}] = region.segment;
        voxels += region.voxels;
    }
    if (voxels == 0) {
        throw Error("Every voxel is 0, so there is no outline.");
    }
    const Size3& size = labels.geometry.size;
    for (Index z = 0; z < size[2]; ++z) {
        device.checkpoint(static_cast<double>(z) / static_cast<double>(size[2]));
        for (int layer = 0; layer < std::ssize(labels.channels); ++layer) {
            const auto found =
                visitPixels(labels.channels[layer]->pixels(Device()), [&](const auto* all) {
                    return runsByLabel(size[0], size[1], [&](Index x, Index y) {
                        return all[linearIndex(size, {x, y, z})];
                    });
                });
            for (const auto& [label, runs] : found) {
                visit(segments.at({layer, label}), z, runs);
            }
        }
    }
}

/// ImageJ's are big-endian.
void setBytes(std::string& bytes, std::size_t at, std::size_t count, Index value) {
    bytes.resize(std::max(bytes.size(), at + count));
    for (std::size_t i = 0; i < count; ++i) {
        bytes[at + i] = static_cast<char>(value >> 8 * (count - 1 - i));
    }
}

void append(std::string& bytes, std::size_t count, Index value) {
    setBytes(bytes, bytes.size(), count, value);
}

/// As a path of Java's: 0 moves, 1 draws, and 4 closes.
void appendPath(std::string& bytes, const Polygon& rings) {
    const auto add = [&](double value) {
        append(bytes, 4, std::bit_cast<std::uint32_t>(static_cast<float>(value)));
    };
    for (const Ring& ring : rings) {
        for (double verb = 0; const auto& [x, y] : ring) {
            std::ranges::for_each(std::array{std::exchange(verb, 1), x, y}, add);
        }
        add(4);
    }
}

/// One ring is a traced selection, and several are a composite one. `position` counts slices from
/// 1, and is 0 for all.
std::string roiOf(const Segment& segment, const Polygon& rings, Index position) {
    constexpr std::size_t headerBytes = 64;
    const auto [low, high] = kernels::extentOf(rings);
    const bool isTraced = rings.size() == 1 && rings[0].size() <= INT16_MAX &&
                          std::max(high[0], high[1]) <= INT16_MAX;
    std::string bytes = "Iout";
    append(bytes, 2, 228);
    append(bytes, 2, (isTraced ? 8 : 1) << 8);
    for (const double edge : {low[1], low[0], high[1], high[0]}) {
        append(bytes, 2, std::llround(edge));
    }
    const auto [red, green, blue] = bytesOf(segment.colour);
    setBytes(bytes, 40, 4, Index{255} << 24 | red << 16 | green << 8 | blue);
    setBytes(bytes, 56, 4, position);
    bytes.resize(headerBytes);
    if (isTraced) {
        setBytes(bytes, 16, 2, std::ssize(rings[0]));
        for (int axis = 0; axis < 2; ++axis) {
            for (const kernels::Point& corner : rings[0]) {
                append(bytes, 2, std::llround(corner[axis] - low[axis]));
            }
        }
    } else {
        appendPath(bytes, rings);
        setBytes(bytes, 36, 4, static_cast<Index>(bytes.size() - headerBytes) / 4);
    }
    const std::size_t second = bytes.size();
    const std::u16string name = std::filesystem::path(asUtf8(nameOf(segment))).u16string();
    setBytes(bytes, 60, 4, static_cast<Index>(second));
    setBytes(bytes, second + 16, 4, static_cast<Index>(second + headerBytes));
    setBytes(bytes, second + 20, 4, std::ssize(name));
    bytes.resize(second + headerBytes);
    for (const char16_t letter : name) {
        append(bytes, 2, letter);
    }
    return bytes;
}

/// GeoJSON's rings must not touch themselves, so one that does is cut there.
void addSimpleRings(const Ring& ring, Polygon& rings) {
    Ring open;
    std::map<kernels::Point, std::size_t> places;
    for (const kernels::Point& corner : ring) {
        if (const auto [earlier, isNew] = places.try_emplace(corner, open.size()); isNew) {
            open.push_back(corner);
        } else {
            const std::size_t first = earlier->second;
            rings.emplace_back(open.begin() + static_cast<Index>(first), open.end());
            for (; open.size() > first + 1; open.pop_back()) {
                places.erase(open.back());
            }
        }
    }
    rings.push_back(open);
}

/// The polygon of one face-connected piece: its outer ring, and then its holes.
Json polygonOf(const kernels::Runs& piece, Index height) {
    const kernels::Outline outline = kernels::outlineOf(piece, height);
    Polygon rings;
    for (const Polygon* own : {&outline.outer, &outline.holes}) {
        for (const Ring& ring : *own) {
            addSimpleRings(ring, rings);
        }
    }
    std::swap(rings.front(), *std::ranges::max_element(rings, {}, [](const Ring& ring) {
                  return kernels::areaOf(Polygon{ring});
              }));
    Json polygon = Json::array();
    for (Ring& ring : rings) {
        ring.push_back(ring.front());
        Json& corners = polygon.emplace_back(Json::array());
        for (const auto& [x, y] : ring) {
            corners.push_back({std::llround(x), std::llround(y)});
        }
    }
    return polygon;
}

} // namespace
} // namespace outlines

void writeImageJRois(std::ostream& file, const Image& labels, const Device& device) {
    const auto check = [](bool hasWorked) {
        if (!hasWorked) {
            throw Error("There is not enough memory for its ZIP archive.");
        }
    };
    const std::unique_ptr<zip_source_t, decltype(&zip_source_free)> memory(
        zip_source_buffer_create(nullptr, 0, 0, nullptr), zip_source_free);
    std::deque<std::string> entries;
    std::unique_ptr<zip_t, decltype(&zip_discard)> archive(
        zip_open_from_source(memory.get(), ZIP_TRUNCATE, nullptr), zip_discard);
    check(archive != nullptr);
    zip_source_keep(memory.get());
    outlines::forEachPatch(
        labels, device, [&](const Segment& segment, Index z, const kernels::Runs& runs) {
            kernels::Outline outline = kernels::outlineOf(runs, labels.geometry.size[1]);
            outline.outer.insert(outline.outer.end(), outline.holes.begin(), outline.holes.end());
            const std::string& bytes = entries.emplace_back(
                outlines::roiOf(segment, outline.outer, labels.geometry.isVolume() ? z + 1 : 0));
            const std::string name =
                fmt::format("{:04}-{}-{:04}.roi", z + 1, segment.layer, segment.label);
            const zip_int64_t entry =
                zip_file_add(archive.get(), name.c_str(),
                             zip_source_buffer(archive.get(), bytes.data(), bytes.size(), 0), 0);
            // With a fixed date, the same segments always give the same file.
            constexpr zip_uint16_t firstDayOf1980 = 1 << 5 | 1;
            check(entry >= 0 &&
                  zip_file_set_dostime(archive.get(), entry, 0, firstDayOf1980, 0) == 0);
        });
    check(zip_close(archive.get()) == 0);
    std::ignore = archive.release();
    check(zip_source_open(memory.get()) == 0);
    std::array<char, 1 << 16> block{};
    while (const zip_int64_t count = zip_source_read(memory.get(), block.data(), block.size())) {
        check(count > 0);
        file.write(block.data(), count);
    }
}

// QuPath takes a named object for an annotation of that class, and counted ones for detections.
void writeGeoJson(std::ostream& file, const Image& labels, const Device& device) {
    const Index height = labels.geometry.size[1];
    const char* separator = "";
    file << R"({"type":"FeatureCollection","features":[)";
    outlines::forEachPatch(
        labels, device, [&](const Segment& segment, Index z, const kernels::Runs& runs) {
            Json polygons = Json::array();
            for (const kernels::Runs& piece : kernels::piecesOf(runs, height)) {
                polygons.push_back(outlines::polygonOf(piece, height));
            }
            const bool isOne = polygons.size() == 1;
            Json geometry{{"type", isOne ? "Polygon" : "MultiPolygon"},
                          {"coordinates", isOne ? polygons[0] : polygons}};
            if (labels.geometry.isVolume()) {
                geometry["plane"] = {{"c", -1}, {"z", z}, {"t", 0}};
            }
            const bool isNamed = !segment.name.empty() || labels.content == Content::Mask;
            Json properties{{"objectType", isNamed ? "annotation" : "detection"},
                            {"name", nameOf(segment)},
                            {"color", bytesOf(segment.colour)}};
            if (!segment.name.empty()) {
                properties["classification"] = {{"name", segment.name},
                                                {"color", bytesOf(segment.colour)}};
            }
            const Json feature{
                {"type", "Feature"}, {"geometry", geometry}, {"properties", properties}};
            file << std::exchange(separator, ",") << '\n'
                 << feature.dump(-1, ' ', false, Json::error_handler_t::replace);
        });
    file << "\n]}\n";
}

} // namespace voxcaliper::io
