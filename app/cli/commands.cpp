#include "app/cli/commands.h"

#include "app/cli/work.h"
#include "engine/catalog.h"
#include "engine/device_choice.h"
#include "engine/labels.h"
#include "engine/task.h"
#include "engine/text.h"

#include <format>

namespace voxcaliper::cli {

namespace {

using Json = nlohmann::ordered_json;

/// The call's file is the last source, and `masking` makes a mask of it where it is not empty.
Document documentOf(const Call& call, const std::string& masking) {
    Item item;
    if (!call.reference.empty()) {
        item.addSource(Source::ofFile(call.reference));
    }
    item.addSource(call.source);
    Document document{.task = "view", .items = Items({item})};
    if (!masking.empty()) {
        const Operation& operation = operationNamed(masking);
        document.pipeline.add(operation);
        document.pipeline.connect(masking, operation.inputs.front().key, item.sources.back().role);
        if (call.maskingValue) {
            document.pipeline.set(masking, operation.params.front().key, call.maskingValue);
        }
    }
    return document;
}

/// The commands that compute next to nothing leave the card alone, unless it is asked for.
Device idleDevice(const Call& call) {
    return call.device == "cuda" ? chooseDevice(call.device).cpu() : Device();
}

Report describe(const Image& image, Work& work) {
    const Geometry& grid = image.geometry;
    Json spacing;
    Json direction;
    for (int row = 0; row < 3; ++row) {
        const bool isUnknown = grid.isCalibrated() && !grid.spacingIsKnown[row];
        spacing.push_back(isUnknown ? Json() : Json(grid.spacing[row]));
        for (const Vec3& axis : grid.axes) {
            direction.push_back(axis[row] + 0.0); // Adding zero turns -0 into 0.
        }
    }
    return {.fields = {{"size", grid.size},
                       {"spacing", spacing},
                       {"unit", grid.unit},
                       {"origin", grid.origin + Vec3{}},
                       {"direction", direction},
                       {"components", image.channels.size()},
                       {"timepoints", image.timepoints},
                       {"type", nameOf(image.type())}},
            .notices = work.evaluator().notices()};
}

} // namespace

Report info(const Call& call) {
    Work work(call, documentOf(call, {}), idleDevice(call));
    const Image image = work.evaluator().image(work.document().item().sources.back().role, 0);
    Report report = describe(image, work);
    kernels::Statistics values;
    for (const ChannelPtr& channel : image.channels) {
        values.add(kernels::statistics(Device(), channel->pixels(Device()), {-infinity, infinity}));
    }
    const Index total = voxelCount(image.geometry.size) * std::ssize(image.channels);
    if (values.count < total) {
        report.notices.push_back(
            std::format("NaN values are left out of min, max and mean: {}.", total - values.count));
    }
    for (const auto& [key, value] :
         {std::pair{"min", values.minimum}, {"max", values.maximum}, {"mean", values.mean()}}) {
        report.fields[key] = values.count > 0 ? Json(value) : Json();
        report.units[key] = image.valueUnit;
    }
    if (image.segmentation && !image.paletteIndices) {
        for (const auto& [segment, voxels, low, high] : regionsOf(image, work.cpu())) {
            report.fields["segments"].push_back({{"name", segment.name},
                                                 {"label", segment.label},
                                                 {"layer", segment.layer},
                                                 {"colour", segment.colour},
                                                 {"voxels", voxels}});
        }
    }
    work.saveProject();
    return report;
}

Report convert(const Call& call) {
    const std::string& path = call.outputs.at(Ref(mainRole));
    io::checkWritable(path);
    Work work(call, documentOf(call, call.masking), idleDevice(call));
    const Image image = work.evaluator().image(
        call.masking.empty() ? work.document().item().sources.back().role : call.masking + ".mask",
        0);
    work.checkIsNoInput(path);
    Report report = describe(image, work);
    addNotices(report.notices, io::writeImage(path, image, work.cpu()));
    work.saveProject();
    return report;
}

Report measureMask(const Operation& operation, const Call& call) {
    Document document = documentOf(call, call.masking.empty() ? "nonzero" : call.masking);
    if (std::ranges::count(tasks(), operation.id, &Task::id) > 0) {
        document.task = operation.id;
    }
    const std::string id = document.pipeline.add(operation);
    for (const auto& [key, value] : call.settings) {
        document.pipeline.set(id, key, value);
    }
    for (const auto& [port, path] : call.outputs) {
        io::checkWritable(path);
        if (operation.findParam(port) != nullptr) {
            document.pipeline.set(id, port, true);
        }
    }
    Work work(call, document, chooseDevice(call.device));
    const auto imageAt = [&](const std::string& port) {
        return work.evaluator().image(id + '.' + port, 0);
    };
    Report report;
    work.reportNumbers(report);
    report.notices = work.evaluator().notices();
    // No output is written until all are known to be possible.
    for (const auto& [port, path] : call.outputs) {
        work.checkIsNoInput(path);
        addNotices(report.notices, io::lossesOf(path, imageAt(port)));
    }
    for (const auto& [port, path] : call.outputs) {
        io::writeImage(path, imageAt(port), work.cpu());
    }
    if (call.masking == "threshold") {
        const ResultPtr mask = work.evaluator().run(document.pipeline.steps().front(), 0);
        report.fields["threshold"] = std::get<double>(mask->params.at("level").value);
    }
    work.saveProject();
    return report;
}

} // namespace voxcaliper::cli
