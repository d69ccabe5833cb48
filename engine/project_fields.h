#pragma once

#include "engine/annotations/stored.h"
#include "engine/json.h"
#include "engine/project.h"
#include "kernels/runtime/error.h"

#include <fmt/format.h>

/// The keys of a project file.
namespace voxcaliper::project_file {

namespace fs = std::filesystem;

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

void fields(auto& field, Category& category) {
    field("id", category.id);
    field("name", category.name);
    field("colour", category.colour);
    field("fields", category.fields);
}

void fields(auto& field, Classes& classes) {
    field("categories", classes.categories);
    field("fields", classes.fields);
}

void fields(auto& field, StoredObject& stored) {
    field("category", stored.object.category);
    field("rings", stored.rings);
    field("slices", stored.slices);
    field("crowd", stored.object.isCrowd);
    field("box", stored.object.isBox);
    field("id", stored.object.id);
    field("fields", stored.object.fields);
    field("measures", stored.object.measures);
}

void fields(auto& field, StoredLabelling& stored) {
    field("size", stored.size);
    field("done", stored.labelling.isDone);
    field("id", stored.labelling.id);
    field("file_name", stored.labelling.fileName);
    field("fields", stored.labelling.fields);
    field("objects", stored.objects);
}

struct StoredItem : Item {
    std::optional<StoredLabelling> labels;
    std::optional<std::string> storedImageId;
};

void fields(auto& field, StoredItem& item) {
    field("sources", item.sources);
    field("edits", item.edits);
    field("rulers", item.rulers);
    field("labels", item.labels);
    field("image_id", item.storedImageId);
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

void fields(auto& field, DetectionFiles& files) {
    field("results", files.results);
    field("truth", files.truth);
    field("images", files.images);
    field("sample", files.sample);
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
    std::optional<Classes> classes;
    std::optional<DetectionFiles> detections;
    std::vector<StoredItem> items;
    int currentItem = 0;
    std::map<Ref, LayerStyle> layers;
    std::optional<Cameras> cameras;
    fs::path savedAs;
};

void fields(auto& field, StoredProject& project) {
    field("task", project.task);
    field("steps", project.steps);
    field("classes", project.classes);
    field("detections", project.detections);
    field("items", project.items);
    field("current_item", project.currentItem);
    field("layers", project.layers);
    field("cameras", project.cameras);
    field("autosave_of", project.savedAs);
}

template <class T>
concept Plain = std::is_arithmetic_v<T> || std::is_same_v<T, std::string>;

/// Through the links of its folder, because ".." does not lead back along one.
inline fs::path realPath(const fs::path& path) {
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

} // namespace voxcaliper::project_file
