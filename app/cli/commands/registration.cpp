#include "app/cli/steps.h"
#include "engine/catalog.h"
#include "engine/io/transforms/transform_file.h"

namespace voxcaliper::cli {

namespace transform_command {
namespace {

struct Flags {
    InputFlags fixed;
    OtherFlags moving;
    std::filesystem::path transform;
    StepFlags step;
};

Report run(const Call& call, const Flags& flags) {
    Document document = flags.fixed.document(call);
    const int time = flags.fixed.options.time;
    Step file{"transform_file",
              &operationNamed("transform_file"),
              {{"fixed", document.item().sources.back().role}, {"field", ""}}};
    const Ref moving = flags.moving.addSource(document, call, time);
    if (io::namesLinearTransform(flags.transform)) {
        file.model = file.operation->model.value_or(ModelSpec()).read(flags.transform);
    } else {
        file.inputs["field"] = OtherFlags{flags.transform}.addSource(document, call, time);
    }
    document.pipeline.append(file);
    document.pipeline.append({"transform",
                              &operationNamed("transform"),
                              {{"image", moving}, {"transform", file.mainOutput()}},
                              {{"resample", true}}});
    return runSteps(document, 1, flags.step, call);
}

} // namespace
} // namespace transform_command

void addTransform(Commands& commands) {
    const auto [command, flags] = commands.add<transform_command::Flags>(
        "transform", "Moves an image or labels onto a fixed image's grid, by a saved transform.",
        transform_command::run);
    flags.fixed.addTo(command, "FIXED");
    flags.moving.addTo(command, "MOVING");
    command
        .add_option("TRANSFORM", flags.transform,
                    "An ITK transform (.tfm, .txt, .mat), or a displacement field")
        ->required();
    flags.step.outputs.addMain(command, "The file to write")->required();
}

} // namespace voxcaliper::cli
