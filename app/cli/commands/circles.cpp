#include "app/cli/steps.h"
#include "engine/tasks/switching.h"

namespace voxcaliper::cli {

namespace {

struct CircleFlags {
    InputFlags input;
    StepFlags steps;
};

} // namespace

// The whole task, since candidates that nothing has suppressed are of little use.
void addCircles(Commands& commands) {
    const Task& task = taskNamed("circles");
    const auto [command, flags] = commands.add<CircleFlags>(
        task.id, task.question, [&task](const Call& call, const CircleFlags& own) {
            return runSteps(documentFor(task.id, own.input.document(call).items), 0, own.steps,
                            call);
        });
    flags.input.addTo(command, "IMAGE");
    command.remove_option(command.get_option("--reference"));
    flags.steps.outputs.addMain(command, "The .csv file to write")->required();
    for (const Step& step : task.pipeline.steps()) {
        flags.steps.addTo(command, *step.operation);
        flags.steps.addEditsTo(command, *step.operation);
    }
}

} // namespace voxcaliper::cli
