#include "app/cli/steps.h"
#include "engine/catalog.h"

namespace voxcaliper::cli {

namespace compare_command {
namespace {

struct Flags {
    InputFlags input;
    OtherFlags other;
    MaskFlags mask;
    MaskFlags otherMask;
    StepFlags step;
};

/// Label by label, unless a flag makes a mask of either file.
Report run(const Call& call, const Flags& flags) {
    Document document = flags.input.document(call);
    const Ref first = document.item().sources.back().role;
    const Ref second = flags.other.addSource(document, call, flags.input.options.time);
    Pipeline& pipeline = document.pipeline;
    if (flags.mask.operation.empty() && flags.otherMask.operation.empty()) {
        pipeline.append(
            {"agreement", &operationNamed("agreement"), {{"labels", first}, {"other", second}}});
        return runSteps(document, 0, flags.step, call);
    }
    flags.mask.addStep(pipeline, first);
    if (flags.mask.operation == "label" && flags.otherMask.operation.empty()) {
        pipeline.set(stepIdOf(flags.mask.addStep(pipeline, second)), "or-only", true);
    } else {
        flags.otherMask.addStep(pipeline, second);
    }
    pipeline.add(operationNamed("compare"));
    return runSteps(document, 2, flags.step, call);
}

} // namespace
} // namespace compare_command

void addCompare(Commands& commands) {
    const auto [command, flags] = commands.add<compare_command::Flags>(
        "compare", operationNamed("compare").help, compare_command::run);
    flags.input.addTo(command, "MASK");
    flags.mask.addTo(command);
    flags.other.addTo(command, "OTHER");
    flags.otherMask.addTo(command, true);
    flags.step.addTo(command, operationNamed("compare"));
    flags.step.outputs.addMain(command, "A .csv with a row for each label")
        ->excludes("--label", "--threshold", "--other-label", "--other-threshold");
}

} // namespace voxcaliper::cli
