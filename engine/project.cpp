#include "engine/project.h"

#include "engine/catalog.h"
#include "engine/io/formats.h"
#include "engine/io/replace_file.h"
#include "engine/json.h"
#include "engine/samples.h"
#include "engine/task.h"

#include <fmt/format.h>

namespace voxcaliper {

namespace fs = std::filesystem;

namespace {

constexpr int projectVersion = 1;
constexpr const char* projectFormat = "voxcaliper-project";

// Each part of the file is listed once, for a FieldWriter or a FieldReader to walk.

void fields(auto& field, ValueRange& range) {
    field("low", range.low);
    field("high", range.high);
}

void fields(auto& field, LayerStyle& style) {
    field("visible", style.isVisible);
    field("opacity", style.opacity);
    field("colour_map", style.colourMap);
    field("volume_preset", style.volumePreset);
    field("window", style.window);
    field("interpolated", style.isInterpolated);
    field("additive", style.isAdditive);
    field("labels", style.isLabels);
    field("outlined", style.isOutlined);
    field("iso_lines", style.hasIsoLines);
    field("iso_interval", style.isoInterval);
}

void fields(auto& field, Calibration& calibration) {
    field("spacing", calibration.spacing);
    field("unit", calibration.unit);
}

void fields(auto& field, Source& source) {
    field("role", source.role);
    field("path", source.path);
    field("sample", source.sample);
    field("sha256", source.sha256);
    field("series", source.options.series);
    field("series_id", source.options.seriesId);
    field("time", source.options.time);
    field("channel", source.channel);
    field("calibration", source.calibration);
}

void fields(auto& field, Edit& edit) {
    field("step", edit.step);
    field("action", edit.action);
    field("points", edit.points);
    field("radius", edit.radius);
    field("axis", edit.axis);
}

void fields(auto& field, Ruler& ruler) {
    field("from", ruler.from);
    field("to", ruler.to);
}

void fields(auto& field, Item& item) {
    field("sources", item.sources);
    field("edits", item.edits);
    field("rulers", item.rulers);
}

void fields(auto& field, Cameras::Slice& slice) {
    field("offset", slice.offset);
    field("magnification", slice.magnification);
}

void fields(auto& field, Cameras::Volume& volume) {
    field("position", volume.position);
    field("focus", volume.focus);
    field("up", volume.up);
}

void fields(auto& field, Cameras& cameras) {
    field("crosshair", cameras.crosshair);
    field("slices", cameras.slices);
    field("volume", cameras.volume);
    field("cut_plane", cameras.cutPlane);
    field("cut_share", cameras.cutShare);
    field("maximised", cameras.maximised);
    field("shows_crosshair", cameras.showsCrosshair);
    field("shows_overlays", cameras.showsOverlays);
}

struct StoredStep {
    std::string id;
    std::string operation;
    std::map<std::string, Ref> inputs;
    Settings settings;
};

void fields(auto& field, StoredStep& step) {
    field("id", step.id);
    field("operation", step.operation);
    field("inputs", step.inputs);
    field("settings", step.settings);
}

struct StoredProject {
    std::string task;
    std::vector<StoredStep> steps;
    std::vector<Item> items;
    int currentItem = 0;
    std::map<Ref, LayerStyle> layers;
    std::optional<Cameras> cameras;
    fs::path savedAs;
};

void fields(auto& field, StoredProject& project) {
    field("task", project.task);
    field("steps", project.steps);
    field("items", project.items);
    field("current_item", project.currentItem);
    field("layers", project.layers);
    field("cameras", project.cameras);
    field("autosave_of", project.savedAs);
}

template <class T>
concept Plain = std::is_arithmetic_v<T> || std::is_same_v<T, std::string>;

/// Through the links of its folder, because ".." does not lead back along one.
fs::path realPath(const fs::path& path) {
    fs::path whole = fs::absolute(path);
    whole = whole.has_filename() ? whole : whole.parent_path();
    return (fs::weakly_canonical(whole.parent_path()) / whole.filename()).lexically_normal();
}

struct FieldWriter {
    fs::path folder;
    Json object = Json::object();

    void operator()(const char* key, auto& member) {
        if (Json value = toJson(member); !value.is_null()) {
            object[key] = std::move(value);
        }
    }

    template <class T>
    Json toJson(T& value) const {
        if constexpr (Plain<T>) {
            return value;
        } else if constexpr (std::is_same_v<T, ParamValue>) {
            return std::visit([](const auto& held) { return Json(held); }, value);
        } else if constexpr (std::is_same_v<T, fs::path>) {
            return value.empty()
                       ? Json()
                       : Json(realPath(value).lexically_relative(folder).generic_string());
        } else if constexpr (requires { value.has_value(); }) {
            return value ? toJson(*value) : Json();
        } else if constexpr (requires { typename T::mapped_type; }) {
            FieldWriter entries{folder};
            for (auto& [key, entry] : value) {
                entries(key.c_str(), entry);
            }
            return entries.object;
        } else if constexpr (std::ranges::range<T>) {
            Json list = Json::array();
            for (auto& entry : value) {
                list.push_back(toJson(entry));
            }
            return list;
        } else {
            FieldWriter members{folder};
            fields(members, value);
            return members.object;
        }
    }
};

/// A key that is absent or null leaves its member at the default.
struct FieldReader {
    const fs::path& folder;
    const Json& json;
    /// Such as items[0].sources.
    std::string place;

    void operator()(const std::string& key, auto& member) const {
        expect(json.is_object(), "an object");
        if (const auto found = json.find(key); found != json.end() && !found->is_null()) {
            FieldReader{folder, *found, place.empty() ? key : place + '.' + key}.read(member);
        }
    }

    void expect(bool holds, std::string_view what) const {
        if (!holds) {
            throw Error(fmt::format("Its \"{}\" must be {}.", place, what));
        }
    }

    void read(bool& flag) const {
        expect(json.is_boolean(), "true or false");
        flag = json;
    }
    void read(int& count) const {
        expect(json.is_number_unsigned() && json <= std::numeric_limits<int>::max(),
               "a whole number from 0");
        count = json;
    }
    void read(double& number) const {
        expect(json.is_number(), "a number");
        number = json;
    }
    void read(std::string& text) const {
        expect(json.is_string(), "text");
        text = json;
    }
    void read(fs::path& path) const {
        std::string text;
        read(text);
        path = text.empty() ? fs::path() : (folder / text).lexically_normal();
    }
    void read(ParamValue& value) const {
        value = json.is_boolean()  ? ParamValue(false)
                : json.is_string() ? ParamValue("")
                                   : ParamValue(0.0);
        std::visit([&](auto& held) { read(held); }, value);
    }

    template <class T>
    void read(T& value) const {
        if constexpr (requires { value.has_value(); }) {
            read(value.emplace());
        } else if constexpr (requires { typename T::mapped_type; }) {
            expect(json.is_object(), "an object");
            for (const auto& [key, entry] : json.items()) {
                if (!entry.is_null()) {
                    FieldReader{folder, entry, place + '.' + key}.read(value[key]);
                }
            }
        } else if constexpr (std::ranges::range<T>) {
            expect(json.is_array(), "a list");
            if constexpr (requires { value.resize(0); }) {
                value.resize(json.size());
            }
            expect(json.size() == value.size(), fmt::format("a list of {}", value.size()));
            for (std::size_t i = 0; i < value.size(); ++i) {
                FieldReader{folder, json[i], fmt::format("{}[{}]", place, i)}.read(value[i]);
            }
        } else {
            fields(*this, value);
        }
    }
};

void require(bool holds, std::string_view what) {
    if (!holds) {
        throw Error(fmt::format("It is not a valid project: {}.", what));
    }
}

void checkAndOpen(Item& item) {
    require(!item.sources.empty() && item.sources.front().role == mainRole,
            "an item's first source must have the role \"image\"");
    for (Source& source : item.sources) {
        require(namesSource(source.role) && source.role.find(channelMark) == Ref::npos &&
                    std::ranges::count(item.sources, source.role, &Source::role) == 1,
                "each source needs a role of its own, without . or #");
        require(source.path.empty() != source.sample.empty(),
                "a source has either a path or a sample");
        if (!source.sample.empty()) {
            sampleNamed(source.sample);
        }
        const auto& [spacing, unit] = source.calibration;
        require(spacing.size() != 1 && spacing.size() <= 3 &&
                    std::ranges::all_of(spacing,
                                        [](double step) { return step >= 1e-12 && step <= 1e12; }),
                "a spacing is two or three positive numbers");
        require(unit.empty() || standardUnit(unit) == unit, "a unit is nm, um, mm, cm, m or px");
        source.opening = Source::ofFile({}).opening;
    }
    for (const Edit& edit : item.edits) {
        constexpr double farthest = 1e9;
        require(edit.axis <= 2 && edit.radius >= 0 && edit.radius < farthest &&
                    std::ranges::all_of(
                        edit.points, [](const Vec3& point) { return length(point) < farthest; }),
                "an edit's axis, radius or point is out of range");
    }
}

void check(const LayerStyle& style) {
    require(style.opacity >= 0 && style.opacity <= 1, "an opacity is from 0 to 1");
    require(!style.window || style.window->low < style.window->high,
            "a window runs from low to high");
    require(style.isoInterval.value_or(1) > 0, "an iso interval is positive");
}

void check(const Cameras& cameras) {
    const auto& [position, focus, up] = cameras.volume;
    require(std::isnormal(length(cross(focus - position, up))), "the 3D camera has no direction");
    require(cameras.cutPlane <= 3 && cameras.cutShare >= 0 && cameras.cutShare <= 1,
            "the cut is out of range");
    for (const Cameras::Slice& slice : cameras.slices) {
        require(slice.magnification > 1e-6 && slice.magnification < 1e9,
                "a magnification is out of range");
    }
}

} // namespace

std::string formatProject(const Project& project, const fs::path& folder) {
    const Document& document = project.document;
    StoredProject stored{.task = document.task,
                         .currentItem = static_cast<int>(document.currentItem),
                         .layers = document.styles,
                         .cameras = project.cameras,
                         .savedAs = project.savedAs};
    for (const Step& step : document.pipeline.steps()) {
        stored.steps.push_back({step.id, step.operation->id, step.inputs, step.settings});
    }
    for (std::size_t i = 0; i < document.items.size(); ++i) {
        stored.items.push_back(document.items[i]);
    }
    FieldWriter writer{fs::weakly_canonical(fs::absolute(folder)),
                       {{"format", projectFormat}, {"version", projectVersion}}};
    fields(writer, stored);
    try {
        return writer.object.dump(2) + '\n';
    } catch (const Json::type_error&) {
        throw Error("A source's path or a segment's name is not UTF-8; rename it.");
    }
}

Project parseProject(std::string_view text, const fs::path& folder) {
    const Json json = parseJson(text);
    if (!json.is_object() || json.value("format", Json()) != projectFormat) {
        throw Error("It is not a Voxcaliper project.");
    }
    const fs::path base = fs::weakly_canonical(fs::absolute(folder));
    const FieldReader reader{base, json};
    int version = 0;
    reader("version", version);
    require(version > 0, "it has no version");
    if (version > projectVersion) {
        throw Error(fmt::format("It has format version {}, and this Voxcaliper reads up to version "
                                "{}; install a newer one.",
                                version, projectVersion));
    }
    StoredProject stored;
    fields(reader, stored);
    require(stored.currentItem < std::ssize(stored.items),
            "the current item is not among its items");
    std::ranges::for_each(stored.items, checkAndOpen);
    for (const auto& [ref, style] : stored.layers) {
        check(style);
    }
    if (stored.cameras) {
        check(*stored.cameras);
    }
    Document document{taskNamed(stored.task).id,
                      {},
                      std::move(stored.layers),
                      Items(std::move(stored.items)),
                      static_cast<std::size_t>(stored.currentItem)};
    constexpr std::size_t mostSteps = 200;
    require(stored.steps.size() <= mostSteps, "it is past the limit of 200 steps");
    for (const StoredStep& step : stored.steps) {
        document.pipeline.append(
            {step.id, &operationNamed(step.operation), step.inputs, step.settings});
    }
    return {std::move(document), stored.cameras, stored.savedAs};
}

Project readProject(const fs::path& path) {
    return io::namingTheFile("open", path, [&] {
        const std::string text = readJsonText(path);
        return parseProject(text, fs::canonical(path).parent_path());
    });
}

void checkProjectWritable(const fs::path& path) {
    if (!io::hasEnding(path, projectEnding)) {
        throw io::fileError("write", path, "A project's ending is .voxcal.");
    }
    io::checkReplaceable(path);
}

void writeProject(const fs::path& path, const Project& project) {
    checkProjectWritable(path);
    io::replaceFile(path, [&](std::ostream& file) {
        file << formatProject(project, fs::weakly_canonical(fs::absolute(path)).parent_path());
    });
}

} // namespace voxcaliper
