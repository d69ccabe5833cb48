#pragma once

#include "engine/annotations/stored.h"
#include "engine/detections/review.h"
#include "engine/objects/rulers.h"
#include "engine/project/project.h"

/// The keys of a project file.
namespace voxcaliper::project_file {

namespace fs = std::filesystem;

// Each part of the file is listed once, for a FieldWriter or a FieldReader to walk.

void fields(auto& field, ValueRange& range) {
    field("low", range.low);
    field("high", range.high);
}

void fields(auto& field, SegmentLook& look) {
    field("label", look.label);
    field("visible", look.isVisible);
    field("opacity", look.opacity);
}

void fields(auto& field, TransferPoint& point) {
    field("value", point.value);
    field("opacity", point.opacity);
    field("colour", point.colour);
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
    field("smooth_outlines", style.hasSmoothOutlines);
    field("surface_opacity", style.surfaceOpacity);
    field("coloured_by", style.colouredBy);
    field("segments", style.segments);
    field("transfer", style.transfer);
}

void fields(auto& field, Calibration& calibration) {
    field("spacing", calibration.spacing);
    field("unit", calibration.unit);
}

/// Only its scale.
void fields(auto& field, Geometry& grid) {
    field("size", grid.size);
    field("spacing", grid.spacing);
    field("spacing_known", grid.spacingIsKnown);
    field("unit", grid.unit);
}

void fields(auto& field, Source& source) {
    field("role", source.role);
    field("path", source.path);
    field("sample", source.sample);
    field("sha256", source.sha256);
    field("series", source.options.series);
    field("series_id", source.options.seriesId);
    field("time", source.options.time);
    field("answers", source.options.answers);
    field("channel", source.channel);
    field("calibration", source.calibration);
}

void fields(auto& field, Edit& edit) {
    field("step", edit.step);
    field("action", edit.action);
    field("points", edit.points);
    field("radius", edit.radius);
    field("axis", edit.axis);
    field("time", edit.time);
    field("data", edit.data);
    field("slope", edit.slope);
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
    field("hidden", stored.object.isHidden);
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

struct StoredItem {
    std::vector<Source> sources;
    std::optional<Geometry> grid;
    std::vector<Edit> edits;
    std::vector<Ruler> rulers;
    std::optional<StoredLabelling> labels;
    std::optional<std::string> imageId;
};

void fields(auto& field, StoredItem& item) {
    field("sources", item.sources);
    field("grid", item.grid);
    field("edits", item.edits);
    field("rulers", item.rulers);
    field("labels", item.labels);
    field("image_id", item.imageId);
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

void fields(auto& field, Bounds& box) {
    field("low", box.low);
    field("high", box.high);
}

void fields(auto& field, Viewing& viewing) {
    field("normals", viewing.normals);
    field("slab", viewing.slab);
    field("slab_thickness", viewing.slabThickness);
    field("layout", viewing.layout);
    field("main_view", viewing.mainView);
    field("light_box_step", viewing.lightBoxStep);
    field("compare_share", viewing.compareShare);
    field("crop", viewing.crop);
    field("ambient_occlusion", viewing.hasAmbientOcclusion);
}

void fields(auto& field, FigurePlan& plan) {
    field("task", plan.task);
    field("views", plan.views);
    field("area", plan.area);
    field("through_highlight", plan.goesThroughHighlight);
    field("width_mm", plan.widthMm);
    field("dpi", plan.dpi);
    field("scale_bars", plan.hasScaleBars);
    field("letters", plan.hasLetters);
    field("directions", plan.hasDirections);
    field("legend", plan.hasLegend);
    field("answers", plan.hasAnswers);
    field("plot", plan.hasPlot);
    field("on_white", plan.isOnWhite);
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
    field("viewing", cameras.viewing);
    field("figure", cameras.figure);
}

struct StoredDetections : DetectionFiles {
    DetectionDigests digests;
};

void fields(auto& field, StoredDetections& files) {
    field("results", files.results);
    field("results_sha256", files.digests.results);
    field("truth", files.truth);
    field("truth_sha256", files.digests.truth);
    field("images", files.images);
    field("sample", files.sample);
}

struct StoredModel {
    std::string name;
    std::string base64;
};

void fields(auto& field, StoredModel& model) {
    field("name", model.name);
    field("base64", model.base64);
}

struct StoredStep {
    std::string id;
    std::string operation;
    std::map<std::string, Ref> inputs;
    Settings settings;
    std::map<std::string, std::string> units;
    std::map<std::string, std::string> channels;
    std::string name;
    bool isOn = true;
    std::optional<StoredModel> model;
};

void fields(auto& field, StoredStep& step) {
    field("id", step.id);
    field("operation", step.operation);
    field("inputs", step.inputs);
    field("settings", step.settings);
    field("units", step.units);
    field("channels", step.channels);
    field("name", step.name);
    field("on", step.isOn);
    field("model", step.model);
}

struct StoredTask {
    std::vector<StoredStep> steps;
    std::map<Ref, LayerStyle> layers;
};

void fields(auto& field, StoredTask& task) {
    field("steps", task.steps);
    field("layers", task.layers);
}

struct StoredProject {
    std::string task;
    std::vector<StoredStep> steps;
    std::map<std::string, StoredTask> otherTasks;
    std::optional<Classes> classes;
    std::optional<StoredDetections> detections;
    std::vector<StoredItem> items;
    int currentItem = 0;
    std::map<Ref, LayerStyle> layers;
    std::optional<Cameras> cameras;
    fs::path savedAs;
};

void fields(auto& field, StoredProject& project) {
    field("task", project.task);
    field("steps", project.steps);
    field("other_tasks", project.otherTasks);
    field("classes", project.classes);
    field("detections", project.detections);
    field("items", project.items);
    field("current_item", project.currentItem);
    field("layers", project.layers);
    field("cameras", project.cameras);
    field("autosave_of", project.savedAs);
}

} // namespace voxcaliper::project_file
