#include "engine/io/instruments/binary_file.h"
#include "engine/io/instruments/zarr_array.h"
#include "engine/io/units.h"
#include "engine/io/writers.h"

#include <fmt/format.h>

#include <set>

// The images in a tree of Zarr groups: OME-Zarr 0.4 and 0.5 with labels and plates, or an array.
namespace voxcaliper::io {

namespace fs = std::filesystem;

namespace zarr {
namespace {

constexpr std::array metadataNames{"zarr.json", ".zarray", ".zgroup", ".zattrs"};

/// Empty where there is no such file.
Json jsonAt(const fs::path& path) {
    if (!fs::exists(path)) {
        return Json::object();
    }
    const BinaryFile file(path);
    return parseJsonWithNonFinite(file.metadataAt(0, file.size()));
}

Json attributesOf(const fs::path& folder) {
    const Json all = jsonAt(folder / "zarr.json").value("attributes", jsonAt(folder / ".zattrs"));
    Json own = all.value("ome", all);
    if (all.contains(valueUnitKey)) {
        own[valueUnitKey] = all[valueUnitKey];
    }
    return own;
}

std::optional<Array> arrayIn(const fs::path& folder) {
    const Json description =
        jsonAt(folder / (fs::exists(folder / "zarr.json") ? "zarr.json" : ".zarray"));
    return description.contains("shape") ? std::optional(Array::of(folder, description))
                                         : std::nullopt;
}

/// A path from the metadata, which must lead further in.
fs::path below(const fs::path& folder, const std::string& name) {
    const fs::path path(name);
    if (path.is_absolute() || std::ranges::count(path, "..") > 0 ||
        name.find('\0') != std::string::npos) {
        throw Error(
            fmt::format("Its metadata names the path {:?}, which leads outside its folder.", name));
    }
    return folder / path;
}

/// Empty unless they are all different, and x and y are among them.
std::string lettersOf(const std::vector<std::string>& names) {
    const std::map<std::string, char> words{{"x", 'x'}, {"y", 'y'},       {"z", 'z'},   {"c", 'c'},
                                            {"t", 't'}, {"channel", 'c'}, {"time", 't'}};
    std::string letters;
    for (const std::string& name : names) {
        const auto word = words.find(inLowerCase(name));
        if (word == words.end() || letters.find(word->second) != std::string::npos) {
            return {};
        }
        letters += word->second;
    }
    return std::ranges::count(letters, 'x') + std::ranges::count(letters, 'y') == 2 ? letters : "";
}

std::vector<fs::path> filesOf(const fs::path& group, const fs::path& array) {
    std::set<fs::path> files;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(array)) {
        if (entry.is_regular_file()) {
            files.insert(entry.path());
        }
    }
    for (const char* name : metadataNames) {
        if (fs::exists(group / name)) {
            files.insert(group / name);
        }
    }
    return {files.begin(), files.end()};
}

/// The product of the scales, and the place of the first voxel, along one axis.
std::pair<double, double> placingOf(const Json& pyramid, std::size_t axis) {
    double scale = 1;
    double start = 0;
    for (const Json* owner : {&pyramid.at("datasets").at(0), &pyramid}) {
        for (const Json& step : owner->value("coordinateTransformations", Json())) {
            const double factor =
                step.contains("scale") ? step.at("scale").at(axis).get<double>() : 1;
            scale *= factor;
            start =
                start * factor +
                (step.contains("translation") ? step.at("translation").at(axis).get<double>() : 0);
        }
    }
    return {scale, start};
}

void place(Scene& scene, const Json& pyramid, const std::string& axes) {
    Vec3 spacing{};
    Vec3 origin{};
    bool isInMillimetres = true;
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
        const Json& own = pyramid.at("axes").at(axis);
        const std::string word =
            own.is_object() && own.value("unit", Json()).is_string() ? own.value("unit", "") : "";
        if (axes[axis] == 't' && !word.empty()) {
            scene.image.timeStamps = TimeStamps::every(
                placingOf(pyramid, axis).first * secondsPer(word), scene.image.timepoints);
        }
        const auto unit = lengthOfUnit(word);
        if (axes[axis] >= 'x' && unit) {
            const auto [scale, start] = placingOf(pyramid, axis);
            isInMillimetres = isInMillimetres && unit->unit == "mm" && unit->value == 1;
            spacing.at(axes[axis] - 'x') = scale * unitsPer("um", *unit);
            origin.at(axes[axis] - 'x') = start * unitsPer("um", *unit);
        }
    }
    scene.calibrate(spacing);
    Geometry& grid = scene.image.geometry;
    for (int axis = 0; axis < 3; ++axis) {
        grid.origin[axis] =
            grid.spacingIsKnown[axis] && std::isfinite(origin[axis]) ? origin[axis] : 0;
    }
    if (isInMillimetres && grid.isCalibrated()) {
        grid.unit = "mm";
        for (int axis = 0; axis < 3; ++axis) {
            const std::size_t place = axes.find("xyz"[axis]);
            std::tie(grid.spacing[axis], grid.origin[axis]) =
                grid.spacingIsKnown[axis] ? placingOf(pyramid, place) : std::pair(1.0, 0.0);
        }
    }
}

std::vector<StoredLevel> levelsOf(const std::vector<Array>& arrays, const std::string& axes,
                                  int time) {
    std::vector<StoredLevel> levels;
    levels.reserve(arrays.size());
    for (const Array& array : arrays) {
        levels.push_back(
            {inSpace(axes, array.shape), [array, axes, time](Index channel, const VoxelBox& box) {
                 Buffer values = Device().allocateBytes(voxelCount(box.size()) * array.type.bytes);
                 array.read({}, axes, time, box, channel, {values.data<char>()});
                 return values;
             }});
    }
    return levels;
}

/// The first, and the coarser ones that go with it. The image does not need those, so a damaged one
/// ends the list.
std::vector<Array> pyramidOf(const Array& finest, const std::string& axes, const fs::path& folder,
                             const Json& datasets) {
    constexpr std::size_t mostLevels = 32;
    std::vector<Array> arrays{finest};
    try {
        for (std::size_t i = 1; i < std::min(datasets.size(), mostLevels); ++i) {
            const std::optional<Array> own = arrayIn(below(folder, datasets[i].at("path")));
            const auto isAlike = [&](char axis) {
                return along(axes, own->shape, axis) == along(axes, finest.shape, axis);
            };
            if (!own || own->type != finest.type || own->shape.size() != axes.size() ||
                !isAlike('c') || !isAlike('t')) {
                break;
            }
            arrays.push_back(*own);
        }
    } catch (const Error&) {
        return arrays;
    }
    return arrays;
}

struct Tree {
    std::vector<Scene> scenes;
    std::set<fs::path> entered;

    Scene& addArray(const Array& array, const std::string& axes, const fs::path& group) {
        if (axes.size() != array.shape.size()) {
            throw Error("The axes of its array cannot be told apart; name them x, y, z, c and t.");
        }

        Scene& scene = addScene(scenes);
        scene.image.geometry.size = inSpace(axes, array.shape);
        scene.type = array.type;
        scene.channels = along(axes, array.shape, 'c');
        scene.setTimepoints(along(axes, array.shape, 't'));
        scene.fill = [array, axes, size = scene.image.geometry.size](const Scene::Target& target) {
            const auto [first, count] = target.slab;
            array.read(target.device, axes, target.time,
                       {{0, 0, first}, {size[0], size[1], first + count}}, 0, target.channels);
        };
        scene.levelsAt = std::bind_front(levelsOf, std::vector{array}, axes);
        scene.grain = inSpace(axes, array.chunkShape);
        scene.files = std::bind_front(filesOf, group, array.folder);
        return scene;
    }

    void addPlain(const Array& array) {
        const std::vector<std::string> names =
            attributesOf(array.folder).value("_ARRAY_DIMENSIONS", array.axisNames);
        std::string axes = lettersOf(names);
        const bool isColour = axes.empty() && array.shape.size() == 3 && array.shape[2] == 3;
        if (axes.empty() && array.shape.size() < 4) {
            axes = isColour ? "yxc" : array.shape.size() == 2 ? "yx" : "zyx";
        }
        addArray(array, axes, array.folder).image.content =
            isColour ? Content::Colour : Content::Intensity;
    }

    Scene& addImage(const fs::path& folder, const Json& attributes) {
        const Json& pyramid = attributes.at("multiscales").at(0);
        if (!pyramid.contains("axes")) {
            throw unsupported("OME-Zarr of a version before 0.3 or after 0.5");
        }
        std::vector<std::string> names;
        for (const Json& axis : pyramid.at("axes")) {
            names.push_back(axis.is_string() ? axis : axis.at("name"));
        }
        const std::optional<Array> array =
            arrayIn(below(folder, pyramid.at("datasets").at(0).at("path")));
        if (!array) {
            throw damagedData();
        }
        Scene& scene = addArray(*array, lettersOf(names), folder);
        place(scene, pyramid, lettersOf(names));
        scene.levelsAt = std::bind_front(
            levelsOf, pyramidOf(*array, lettersOf(names), folder, pyramid.at("datasets")),
            lettersOf(names));
        const auto textIn = [](const Json& object, const char* key) {
            return object.value(key, Json()).is_string() ? object.value(key, "") : "";
        };
        scene.image.valueUnit = textIn(attributes, valueUnitKey);
        for (const Json& channel : attributes.contains("omero") && attributes["omero"].is_object()
                                       ? attributes["omero"].value("channels", Json())
                                       : Json()) {
            scene.addChannel(textIn(channel, "label"), colourOfHex(textIn(channel, "color")));
        }
        if (scene.channels == 3 &&
            scene.image.channelNames == std::vector<std::string>{"Red", "Green", "Blue"} &&
            scene.type == StoredType()) {
            scene.image.content = Content::Colour;
        }
        return scene;
    }

    void addGroup(const fs::path& folder, const std::string& name, bool isLabels, int depth) {
        constexpr int deepest = 8;
        if (depth > deepest || !isZarr(folder) || !entered.insert(fs::canonical(folder)).second) {
            return;
        }
        const auto enter = [&](const std::string& child, bool holdsLabels) {
            addGroup(below(folder, child), name.empty() ? child : name + '/' + child, holdsLabels,
                     depth + 1);
        };
        const Json attributes = attributesOf(folder);
        if (const std::optional<Array> array = arrayIn(folder)) {
            addPlain(*array);
            scenes.back().name = name;
        } else if (attributes.contains("multiscales")) {
            Scene& scene = addImage(folder, attributes);
            scene.name = name;
            if ((isLabels || attributes.contains("image-label")) &&
                scene.type.kind != StoredType::Real) {
                scene.image.content = Content::Labels;
            }
            enter("labels", true);
        } else {
            // Plates, wells and collections all keep their images in folders below.
            std::set<std::pair<std::size_t, std::string>> children;
            for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
                children.emplace(entry.path().filename().native().size(), entry.path().filename());
            }
            for (const std::string& child : children | std::views::values) {
                if (child != "tables") {
                    enter(child, isLabels);
                }
            }
        }
    }
};

} // namespace
} // namespace zarr

bool isZarr(const fs::path& folder) {
    return std::ranges::any_of(zarr::metadataNames, [&](const char* name) {
        std::error_code ignored;
        return fs::exists(folder / name, ignored);
    });
}

bool isZarrMetadata(const fs::path& file) {
    return std::ranges::count(zarr::metadataNames, file.filename()) > 0;
}

std::vector<Scene> scenesOfZarr(const fs::path& folder) {
    zarr::Tree tree;
    try {
        tree.addGroup(folder, "", false, 0);
    } catch (const Json::exception&) {
        throw Error("Its Zarr metadata lacks an entry, or has one of the wrong type.");
    }
    return std::move(tree.scenes);
}

} // namespace voxcaliper::io
