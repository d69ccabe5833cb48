#include "app/cli/steps.h"
#include "engine/annotations/imports.h"
#include "engine/catalog.h"
#include "engine/data/grids.h"
#include "engine/graph/tools.h"
#include "engine/registration/transform.h"
#include "engine/tasks/switching.h"

namespace voxcaliper::cli {

// An operation needs no more than its declaration to be a command.
namespace step_command {
namespace {

struct Flags {
    InputFlags input;
    OtherFlags other;
    std::array<MaskFlags, 2> masks;
    /// By port.
    std::map<std::string, OtherFlags> named;
    std::filesystem::path model;
    StepFlags step;
    /// For an operation on painted objects.
    std::filesystem::path annotations;
};

/// What a port is fed of a file: a mask or objects that are made of it, or else itself.
Ref feedFor(const Port& port, const Ref& role, const MaskFlags& mask, Pipeline& pipeline) {
    if (port.kind == Kind::Mask) {
        return mask.addStep(pipeline, role);
    }
    if (port.kind != Kind::Shapes) {
        return role;
    }
    const std::string id = pipeline.add(operationNamed("measure"));
    pipeline.connect(id, "labels", role);
    pipeline.connect(id, "image", role);
    pipeline.set(id, "pieces", true);
    return pipeline.step(id).mainOutput();
}

/// With `--threshold auto`, Split starts as its task does. With a typed level, nothing follows the
/// objects' size.
void takeDefaultsOfSplit(const MaskFlags& mask, Step& step, Pipeline& pipeline) {
    if (mask.operation == "threshold" && mask.value) {
        step.settings["follow-size"] = false;
    } else if (mask.operation == "threshold") {
        const Step& maker = taskNamed("split").pipeline.steps().front();
        pipeline = {};
        pipeline.append(maker);
        step.inputs["mask"] = maker.mainOutput();
    }
}

/// The places that the step points out, in voxels of the main image.
void reportHighlights(Work& work, const Step& step, Report& report) {
    const Geometry main = work.evaluator().allChannels(Ref(mainRole), 0).geometry;
    for (const Port& port : step.operation->outputs) {
        const Value output = work.evaluator().value(step.output(port), 0);
        const auto* shapes = std::get_if<ShapesPtr>(&output);
        if (shapes == nullptr || !(*shapes)->isHighlight || (*shapes)->paths.empty()) {
            continue;
        }
        const auto rounded = [&](const Vec3& point) {
            Vec3 voxel = carriedOver(point, (*shapes)->grid, main);
            std::ranges::transform(voxel, voxel.begin(),
                                   [](double at) { return std::round(at * 1e4) / 1e4 + 0.0; });
            return voxel;
        };
        const std::vector<Vec3>& line = (*shapes)->paths.front().lines.at(0);
        report.fields[port.key + "_from"] = rounded(line.front());
        report.fields[port.key + "_to"] = rounded(line.back());
    }
}

std::vector<std::string> importInto(Document& document, const std::filesystem::path& path,
                                    const Call& call) {
    Work work(call, document, Device());
    const Imported imported = importAnnotations(work.evaluator(), {path}, work.cpu());
    document.items = imported.items;
    document.attached.change<Classes>() = imported.classes;
    return imported.notices;
}

bool takesSecondFile(const Operation& operation) {
    return operation.inputs.size() > 1 && !operation.inputs[1].isNamed;
}

void feedNamedInputs(Step& step, Document& document, const Call& call, const Flags& flags) {
    const Ref last = document.item().sources.back().role;
    for (const Port& port : step.operation->inputs) {
        if (!port.isNamed) {
            continue;
        }
        const OtherFlags& named = flags.named.at(port.key);
        // Without a file of its own, a channel is one of the last file's.
        const std::string channel = named.channel        ? std::to_string(*named.channel)
                                    : named.path.empty() ? port.firstChannel
                                                         : "";
        if (!named.path.empty()) {
            step.inputs[port.key] =
                feedFor(port, named.addSource(document, call, flags.input.options.time), {},
                        document.pipeline);
        } else if (!channel.empty()) {
            step.inputs[port.key] = last;
        }
        if (!channel.empty()) {
            step.channels[port.key] = channel;
        }
    }
}

Report run(const Operation& operation, const Call& call, const Flags& flags) {
    Document document = flags.input.document(call);
    std::vector<Ref> roles{document.item().sources.back().role};
    if (takesSecondFile(operation)) {
        roles.push_back(flags.other.addSource(document, call, flags.input.options.time));
    }
    const auto notices = flags.annotations.empty() ? std::vector<std::string>()
                                                   : importInto(document, flags.annotations, call);
    Pipeline& pipeline = document.pipeline;
    Step step{.id = operation.id, .operation = &operation};
    for (std::size_t i = 0; i < roles.size(); ++i) {
        const Port& port = operation.inputs[i];
        step.inputs[port.key] = feedFor(port, roles[i], flags.masks.at(i), pipeline);
        if (const auto channel = document.item().source(roles[i]).channel;
            channel && port.kind == Kind::Channels) {
            step.channels[port.key] = std::to_string(*channel);
        } else if (!port.firstChannel.empty()) {
            step.channels[port.key] = port.firstChannel;
        }
    }
    if (operation.id == "split") {
        takeDefaultsOfSplit(flags.masks[0], step, pipeline);
    }
    feedNamedInputs(step, document, call, flags);
    if (operation.model && !flags.model.empty()) {
        step.model = operation.model->read(flags.model);
    }
    pipeline.append(step);
    if (std::ranges::count(tasks(), operation.id, &Task::id) > 0) {
        document.attached.change<TaskState>().current = operation.id;
    }
    const auto isUndrawn = [&](const Port& port) {
        return port.kind == Kind::HandWork && (port.isRequired || operation.isProbe) &&
               flags.step.edits.empty();
    };
    if (std::ranges::any_of(operation.attached, isUndrawn)) {
        throw CLI::RequiredError("--edit");
    }
    return runSteps(
        document, pipeline.steps().size() - 1, flags.step, call, [&](Work& work, Report& report) {
            std::ranges::copy(notices, std::back_inserter(report.notices));
            reportHighlights(work, step, report);
            if (roles.size() == 1 && flags.masks[0].operation == "threshold") {
                const ResultPtr mask = work.evaluator().run(pipeline.steps().front(), 0);
                report.fields["threshold"] = std::get<double>(mask->params.at("level").value);
            }
        });
}

std::string capitals(std::string key) {
    std::ranges::transform(key, key.begin(), [](char letter) { return std::toupper(letter); });
    return key;
}

void addModelFlags(CLI::App& command, const Operation& operation, const ModelSpec& spec,
                   Flags& flags) {
    CLI::Option* model =
        command.add_option("--model", flags.model, "Use the " + spec.noun + " in this file")
            ->type_name("FILE")
            ->required(spec.isRequired);
    if (operation.learns()) {
        model->excludes(flags.step.outputs.add(command, "--save-model", OutputFlags::model,
                                               "Save the " + spec.noun + " that was trained"));
    }
    for (const Port& port : operation.inputs) {
        if (operation.learns() && port.isOptional) {
            model->excludes("--" + port.key);
        }
    }
}

void addNamedInput(CLI::App& command, const Port& port, OtherFlags& flags) {
    const bool takesChannel = port.kind == Kind::Scalar || port.kind == Kind::Channels;
    command
        .add_option("--" + port.key, flags.path,
                    port.label + (port.kind == Kind::Mask ? ": a mask"
                                  : takesChannel          ? ": an image"
                                                          : ": a label image"))
        ->type_name("FILE")
        ->required(!port.isOptional && port.firstChannel.empty());
    if (takesChannel) {
        command
            .add_option("--" + port.key + "-channel", flags.channel,
                        port.label + ": a channel of that file, or else of the last one given")
            ->check(CLI::NonNegativeNumber);
    }
}

void add(Commands& commands, const Operation& operation) {
    const auto [command, flags] = commands.add<Flags>(operation.id, operation.help,
                                                      std::bind_front(run, std::cref(operation)));
    const std::vector<Port>& ports = operation.inputs;
    flags.input.addTo(command, capitals(ports[0].key));
    if (takesSecondFile(operation)) {
        flags.other.addTo(command, capitals(ports[1].key),
                          ports[1].firstChannel.empty() ? "--other-channel"
                                                        : "--" + ports[1].key + "-channel");
    }
    for (std::size_t i = 0; i < ports.size(); ++i) {
        if (const Port& port = ports[i]; port.isNamed) {
            addNamedInput(command, port, flags.named[port.key]);
        } else if (port.kind == Kind::Mask) {
            flags.masks.at(i).addTo(command, i > 0);
        }
    }
    if (std::ranges::count(operation.attached, Labelling::attachedAs, &Port::type) > 0) {
        command.add_option("ANNOTATIONS", flags.annotations, "A COCO, labelme or YOLO file")
            ->required();
    }
    if (operation.model) {
        addModelFlags(command, operation, *operation.model, flags);
    }
    // Between two files, the numbers may be all that is wanted.
    const Kind main = operation.outputs.front().kind;
    flags.step.outputs.addMain(command, "The file to write")
        ->required(main != Kind::NumberList && (!takesSecondFile(operation) || main == Kind::Mask));
    if (holdsValues(main) || main == Kind::Mask) {
        command
            .add_flag(
                "--all-times",
                "Write every time point, to a TIFF or NIfTI file; the numbers are of the first")
            ->excludes("--time");
    }
    if (const Port& last = operation.outputs.back(); last.type == Transform::typeName) {
        flags.step.outputs.add(
            command, "--" + last.key, last.key,
            "Save the transform: a linear one as .tfm or .mat, any as a displacement field");
    }
    flags.step.addTo(command, operation);
    flags.step.addEditsTo(command, operation);
}

} // namespace
} // namespace step_command

void addStepCommands(Commands& commands) {
    for (const Operation* operation : registry().all()) {
        const auto isHandle = [](const Port& port) { return port.kind == Kind::Handle; };
        const bool worksOnFiles = std::ranges::none_of(operation->inputs, isHandle) &&
                                  !isHandle(operation->outputs.front());
        if (!commands.has(operation->id) && !operation->isEditor && worksOnFiles) {
            step_command::add(commands, *operation);
        }
    }
}

} // namespace voxcaliper::cli
