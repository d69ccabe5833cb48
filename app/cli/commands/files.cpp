#include "app/cli/choices.h"
#include "app/cli/flags.h"
#include "app/cli/work.h"
#include "engine/data/labels.h"
#include "engine/data/text.h"
#include "engine/graph/lining_up.h"
#include "engine/io/formats.h"
#include "engine/io/image_file.h"
#include <fmt/format.h>

namespace voxcaliper::cli {

namespace {

struct ConvertFlags {
    InputFlags input;
    MaskFlags mask;
    OutputFlags outputs;
};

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
                       {"type", nameOf(image.type())},
                       {"value_unit", image.valueUnit},
                       {"channel_names", image.channelNames}},
            .notices = work.evaluator().notices()};
}

Report info(const Call& call, const InputFlags& input) {
    Work work(call, input.document(call), idleDevice(call));
    const Image image = work.evaluator().image(work.document().item().sources.back().role, 0);
    Report report = describe(image, work);
    kernels::Statistics values;
    for (const ChannelPtr& channel : image.channels) {
        values.add(kernels::statistics(Device(), channel->pixels(Device()), {-infinity, infinity}));
    }
    const Index total = voxelCount(image.geometry.size) * std::ssize(image.channels);
    if (values.count < total) {
        report.notices.push_back(
            fmt::format("NaN values are left out of min, max and mean: {}.", total - values.count));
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

Report convert(const Call& call, const ConvertFlags& flags) {
    const std::string& path = flags.outputs.mainPath();
    io::checkWritable(path);
    Document document = flags.input.document(call);
    const Ref role = document.item().sources.back().role;
    const Ref ref =
        flags.mask.operation.empty() ? role : flags.mask.addStep(document.pipeline, role);
    Work work(call, document, idleDevice(call));
    checkChoices(work.evaluator(), call);
    const bool isMeasured = io::endingOf(path).format->isDerived();
    const Image image =
        isMeasured ? work.evaluator().labels(ref, 0) : work.evaluator().image(ref, 0);
    if (isMeasured) {
        checkSliceSpacing(image.geometry);
    }
    work.checkIsNoInput(path);
    Report report = describe(image, work);
    addNotices(report.notices, io::writeImage(path, image, work.cpu()));
    work.saveProject();
    return report;
}

} // namespace

void addFileCommands(Commands& commands) {
    const auto [describer, input] = commands.add<InputFlags>(
        "info", "Describe an image: its size, spacing, type and values.", info);
    input.addTo(describer, "FILE");
    const auto [converter, flags] = commands.add<ConvertFlags>(
        "convert", "Write an image in another format, or its labels as surfaces or a table.",
        convert);
    flags.input.addTo(converter, "FILE");
    flags.mask.addTo(converter);
    flags.outputs.addMain(converter, "The file to write")->required();
}

} // namespace voxcaliper::cli
