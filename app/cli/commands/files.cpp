#include "app/cli/choices.h"
#include "app/cli/flags.h"
#include "app/cli/work.h"
#include "engine/data/labels.h"
#include "engine/data/text.h"
#include "engine/graph/lining_up.h"
#include "engine/io/formats.h"
#include "engine/io/image_file.h"
#include "engine/io/replace_file.h"
#include "engine/segments/handing_back.h"
#include <fmt/format.h>

namespace voxcaliper::cli {

namespace {

struct ConvertFlags {
    InputFlags input;
    MaskFlags mask;
    OutputFlags outputs;
    io::WriteOptions options;
    /// Empty where the call does not say.
    std::string dicomObject;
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
    Report report{.fields = {{"size", grid.size},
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
    if (image.timepoints > 1 && image.timeStamps.areKnown()) {
        report.fields["interval"] = image.timeStamps.meanInterval();
        report.units["interval"] = "s";
        if (!image.timeStamps.areEven()) {
            report.fields["times"] = image.timeStamps.all();
            report.units["times"] = "s";
        }
    }
    return report;
}

Report info(const Call& call, const InputFlags& input) {
    Work work(call, input.document(call), idleDevice(call));
    const Image image = work.evaluator().image(work.document().item().sources.back().role, 0);
    Report report = describe(image, work);
    kernels::Statistics values;
    for (const ChannelPtr& channel : image.channels) {
        values.add(channel->statisticsWithin(work.cpu(), {-infinity, infinity}));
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
    const bool isDicom = io::hasEnding(path, ".dcm");
    isDicom ? io::checkReplaceable(path) : io::checkWritable(path);
    const io::Format& format = *io::endingOf(path).format;
    if (flags.options.smoothsSurfaces && !format.isSurface()) {
        throw CLI::ValidationError("--smooth", "It is for surfaces: .stl, .ply or .glb.");
    }
    if (!flags.dicomObject.empty() && !isDicom) {
        throw CLI::ValidationError("--as", "It is for DICOM, so the output must end in .dcm.");
    }
    if (isDicom && flags.input.reference.empty()) {
        throw Error("DICOM is written as segments of a scan. Name the scan's folder with "
                    "--reference DICOM.");
    }
    Document document = flags.input.document(call);
    const Ref role = document.item().sources.back().role;
    const Ref ref =
        flags.mask.operation.empty() ? role : flags.mask.addStep(document.pipeline, role);
    Work work(call, document, idleDevice(call));
    checkChoices(work.evaluator(), call);
    Image image = format.isDerived() || isDicom ? work.evaluator().labels(ref, 0)
                                                : work.evaluator().image(ref, 0);
    if (format.isOutlines()) {
        image = onMainGrid(work.evaluator(), image, work.cpu());
    } else if (format.isDerived()) {
        checkSliceSpacing(image.geometry);
    }
    work.checkIsNoInput(path);
    Report report = describe(image, work);
    const io::DicomObject object = flags.dicomObject == "rtstruct" ? io::DicomObject::StructureSet
                                                                   : io::DicomObject::Segmentation;
    addNotices(report.notices,
               isDicom ? io::writeDicomSegments(path, image, scanFilesOf(work.evaluator()), object,
                                                work.cpu())
                       : io::writeImage(path, image, work.cpu(), flags.options));
    work.saveProject();
    return report;
}

} // namespace

void addFileCommands(Commands& commands) {
    const auto [describer, input] = commands.add<InputFlags>(
        "info", "Describe an image: its size, spacing, type and values.", info);
    input.addTo(describer, "FILE");
    const auto [converter, flags] = commands.add<ConvertFlags>(
        "convert",
        "Write an image in another format, or its labels as surfaces, outlines, DICOM or a table.",
        convert);
    flags.input.addTo(converter, "FILE");
    flags.mask.addTo(converter);
    converter.add_flag("--smooth", flags.options.smoothsSurfaces,
                       "Smooth the surfaces, and keep their volumes");
    converter
        .add_option("--as", flags.dicomObject,
                    "What a .dcm file holds: seg (the default) or rtstruct")
        ->check(CLI::IsMember({"seg", "rtstruct"}));
    flags.outputs.addMain(converter, "The file to write")->required();
}

} // namespace voxcaliper::cli
