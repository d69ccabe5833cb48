#include "engine/io/json.h"
#include "engine/io/writers.h"

namespace voxcaliper::io {

namespace gltf {
namespace {

using Triple = std::array<float, 3>;

/// Its second axis is up, and its third points out of the patient's front.
std::vector<Triple> turnedUpright(std::vector<Triple> all, double scale) {
    for (Triple& each : all) {
        each = {static_cast<float>(each[0] * scale), static_cast<float>(each[2] * scale),
                static_cast<float>(-each[1] * scale)};
    }
    return all;
}

double linearOf(double shown) {
    return shown <= 0.04045 ? shown / 12.92 : std::pow((shown + 0.055) / 1.055, 2.4);
}

struct Asset {
    Json json{{"asset", {{"version", "2.0"}, {"generator", "Voxcaliper " VOXCALIPER_VERSION}}},
              {"scene", 0}};
    std::string bytes;

    /// Returns the accessor's number.
    template <class T>
    std::size_t add(const std::vector<std::array<T, 3>>& list) {
        constexpr bool isIndices = std::is_integral_v<T>;
        const std::size_t number = json["accessors"].size();
        const std::size_t length = list.size() * sizeof(list[0]);
        json["bufferViews"].push_back({{"buffer", 0},
                                       {"byteOffset", bytes.size()},
                                       {"byteLength", length},
                                       {"target", isIndices ? 34963 : 34962}});
        json["accessors"].push_back({{"bufferView", number},
                                     {"componentType", isIndices ? 5125 : 5126},
                                     {"count", list.size() * (isIndices ? 3 : 1)},
                                     {"type", isIndices ? "SCALAR" : "VEC3"}});
        bytes.append(reinterpret_cast<const char*>(list.data()), length);
        return number;
    }

    void add(const Surface& surface, double metres) {
        const std::vector<Triple> places = turnedUpright(surface.vertices, metres);
        const std::size_t position = add(places);
        for (int axis = 0; axis < 3; ++axis) {
            const auto [low, high] =
                std::ranges::minmax(places, {}, [&](const Triple& at) { return at[axis]; });
            json["accessors"][position]["min"].push_back(low[axis]);
            json["accessors"][position]["max"].push_back(high[axis]);
        }
        const std::size_t normal = add(turnedUpright(surface.normals, 1));
        const std::size_t number = json["nodes"].size();
        const Json primitive{{"attributes", {{"POSITION", position}, {"NORMAL", normal}}},
                             {"indices", add(surface.triangles)},
                             {"material", number}};
        const std::string name = nameOf(surface.segment);
        const auto [red, green, blue] = surface.segment.colour;
        json["meshes"].push_back({{"name", name}, {"primitives", Json::array({primitive})}});
        json["materials"].push_back(
            {{"name", name},
             {"pbrMetallicRoughness",
              {{"baseColorFactor", {linearOf(red), linearOf(green), linearOf(blue), 1}},
               {"metallicFactor", 0},
               {"roughnessFactor", 0.5}}}});
        json["nodes"].push_back({{"name", name}, {"mesh", number}});
        json["scenes"][0]["nodes"].push_back(number);
    }
};

} // namespace
} // namespace gltf

void writeGltf(std::ostream& file, const std::vector<Surface>& surfaces, const std::string& unit) {
    gltf::Asset asset;
    for (const Surface& surface : surfaces) {
        asset.add(surface, millimetresPer(unit).value_or(1) / 1000);
    }
    asset.json["buffers"].push_back({{"byteLength", asset.bytes.size()}});
    std::string text = asset.json.dump(-1, ' ', false, Json::error_handler_t::replace);
    text.resize((text.size() + 3) / 4 * 4, ' ');
    const auto putLength = [&](std::size_t bytes) { put(file, static_cast<std::uint32_t>(bytes)); };
    file << "glTF";
    putLength(2);
    putLength(28 + text.size() + asset.bytes.size());
    putLength(text.size());
    file << "JSON" << text;
    putLength(asset.bytes.size());
    file << "BIN" << '\0' << asset.bytes;
}

} // namespace voxcaliper::io
