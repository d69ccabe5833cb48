#include "app/cli/steps.h"
#include "engine/catalog.h"

namespace voxcaliper::cli {

namespace measure_command {
namespace {

struct Flags {
    InputFlags labels;
    /// Empty for none.
    std::filesystem::path image;
    StepFlags step;
};

Report run(const Call& call, const Flags& flags) {
    Step step{"measure", &operationNamed("measure")};
    // The image comes first, so that labels with no spacing take its own. The flags that choose
    // among a file's pictures are the image's.
    InputFlags first = flags.labels;
    first.path = flags.image.empty() ? first.path : flags.image;
    Document document = first.document(call);
    step.inputs["labels"] = step.inputs["image"] = document.item().sources.back().role;
    if (!flags.image.empty()) {
        step.inputs["labels"] =
            OtherFlags{flags.labels.path}.addSource(document, call, first.options.time);
    }
    if (first.channel) {
        step.channels["image"] = std::to_string(*first.channel);
    }
    document.pipeline.append(step);
    return runSteps(document, 0, flags.step, call);
}

} // namespace
} // namespace measure_command

void addMeasure(Commands& commands) {
    const Operation& operation = operationNamed("measure");
    const auto [command, flags] =
        commands.add<measure_command::Flags>("measure", operation.help, measure_command::run);
    flags.labels.addTo(command, "LABELS");
    command
        .add_option("--image", flags.image,
                    "The image whose intensities are measured; its voxel grid may differ")
        ->type_name("FILE")
        ->excludes("--reference");
    flags.step.outputs.addMain(command, "The .csv file to write")->required();
    for (const char* key : {"zeros", "surface", "percentiles", "hull", "pieces"}) {
        flags.step.addTo(command, operation, key);
    }
}

} // namespace voxcaliper::cli
