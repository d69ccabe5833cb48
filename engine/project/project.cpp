#include "engine/project/project.h"

#include "engine/catalog.h"
#include "engine/io/formats.h"
#include "engine/io/replace_file.h"
#include "engine/project/json_fields.h"
#include "engine/sources/samples.h"

#include "engine/io/base64.h"
#include "engine/plugins/plug_ins.h"
#include "engine/project/flaws.h"
#include "engine/project/upgrade.h"
#include "engine/sources/sources.h"
#include "engine/tasks/switching.h"
#include <fmt/format.h>

namespace voxcaliper {

namespace fs = std::filesystem;
using namespace project_file;

namespace {

constexpr int projectVersion = 3;

constexpr const char* projectFormat = "voxcaliper-project";

void require(bool holds, std::string_view what) {
    if (!holds) {
        throw Error(fmt::format("It is not a valid project: {}.", what));
    }
}

void refuse(std::string_view flaw) {
    require(flaw.empty(), flaw);
}

std::string_view flawOfStepCount(std::size_t count) {
    constexpr std::size_t mostSteps = 200;
    return count <= mostSteps ? "" : "it is past the limit of 200 steps";
}

bool isSpacing(double step) {
    return step >= 1e-12 && step <= 1e12;
}

bool isAnswer(const Answers::value_type& answer) {
    return std::ranges::any_of(doubts(), [&](const Doubt* doubt) {
        return doubt->key == answer.first &&
               std::ranges::count(doubt->answers, answer.second, &Doubt::Answer::value) > 0;
    });
}

void checkAndOpen(Item& item) {
    require(!item.sources.empty() && item.sources.front().role == mainRole,
            "an item's first source must have the role \"image\"");
    for (Source& source : item.sources) {
        require(namesSource(source.role) && source.role.find(channelMark) == Ref::npos &&
                    std::ranges::count(item.sources, source.role, &Source::role) == 1,
                "each source must have a role of its own, without . or #");
        require(source.path.empty() != source.sample.empty(),
                "a source must have either a path or a sample");

        const auto& [spacing, unit] = source.calibration;
        require(spacing.size() != 1 && spacing.size() <= 3 &&
                    std::ranges::all_of(spacing, isSpacing),
                "a spacing must be two or three positive numbers");
        require(unit.empty() || standardUnit(unit) == unit,
                "a unit must be nm, um, mm, cm, m or px");
        require(std::ranges::all_of(source.options.answers, isAnswer),
                "a source has an unknown entry in \"answers\"");
        reopenSource(source);
    }
    if (item.grid && (standardUnit(item.grid->unit) != item.grid->unit ||
                      !std::ranges::all_of(item.grid->spacing, isSpacing))) {
        item.grid.reset(); // The file tells it again.
    }
    for (const Edit& edit : item.edits) {
        refuse(flawOf(edit));
    }
}

/// A plug-in's defaults may change with its code, so they are stored like typed values.
Settings settingsToStore(const Step& step) {
    Settings settings = step.settings;
    if (step.operation->version) {
        for (const Param& param : step.operation->params) {
            settings.emplace(param.key, param.initial);
        }
    }
    return settings;
}

std::vector<StoredStep> storedFormOf(const Pipeline& pipeline) {
    std::vector<StoredStep> stored;
    for (const Step& step : pipeline.allSteps()) {
        stored.push_back({step.id, step.operation->id, step.inputs, settingsToStore(step),
                          step.units, step.channels, step.name, step.isOn});
        if (step.model) {
            stored.back().model = {step.model->name(), io::toBase64(step.model->bytes())};
        }
    }
    return stored;
}

std::optional<Model> modelOf(const std::optional<StoredModel>& stored) {
    if (!stored) {
        return std::nullopt;
    }
    try {
        return Model(stored->name, io::fromBase64(stored->base64));
    } catch (const Error& error) {
        throw modelError(stored->name, error.what());
    }
}

Pipeline pipelineOf(const std::vector<StoredStep>& stored) {
    refuse(flawOfStepCount(stored.size()));
    std::set<Ref> wanted;
    for (const StoredStep& step : stored) {
        std::ranges::copy(step.inputs | std::views::values, std::inserter(wanted, wanted.end()));
    }
    Pipeline pipeline;
    for (const StoredStep& own : stored) {
        Step step{own.id,       nullptr,  own.inputs, own.settings,      own.units,
                  own.channels, own.name, own.isOn,   modelOf(own.model)};
        if (own.operation.starts_with(plugins::idStart)) {
            plugins::append(pipeline, own.operation, step, wanted);
        } else {
            step.operation = &operationNamed(own.operation);
            pipeline.append(step);
        }
    }
    return pipeline;
}

std::map<Ref, LayerStyle> checkedStyles(std::map<Ref, LayerStyle> styles) {
    for (const LayerStyle& style : styles | std::views::values) {
        refuse(flawOf(style));
    }
    return styles;
}

StoredItem storedFormOf(const Item& item) {
    const std::string& imageId = item.attached.get<DetectedImageId>().id;
    StoredItem stored{item.sources,
                      item.grid,
                      item.edits,
                      rulersOf(item),
                      storedFormOf(item.attached.get<Labelling>()),
                      imageId.empty() ? std::nullopt : std::optional(imageId)};
    std::erase_if(stored.edits, [](const Edit& edit) { return edit.step == rulerWork; });
    return stored;
}

Item itemOf(const StoredItem& stored, const Classes& classes) {
    Item item{.sources = stored.sources, .edits = stored.edits, .grid = stored.grid};
    checkAndOpen(item);
    setRulers(item, stored.rulers);
    item.attached =
        Attachments::of(stored.labels ? labellingOf(*stored.labels, classes) : Labelling(),
                        DetectedImageId{stored.imageId.value_or("")});
    return item;
}

void attachDetections(Document& document, const StoredDetections& stored) {
    auto& files = document.attached.change<DetectionFiles>() =
        static_cast<const DetectionFiles&>(stored);
    require(files.sample.empty() ? !files.isEmpty()
                                 : sampleNamed(files.sample).detections != nullptr,
            "detections must name either a results file or a sample that has detections");
    files.opening = newOpening();
    document.attached.change<DetectionDigests>() = stored.digests;
}

} // namespace

std::string formatProject(const Project& project, const fs::path& folder) {
    const Document& document = project.document;
    StoredProject stored{.task = taskOf(document),
                         .steps = storedFormOf(document.pipeline),
                         .currentItem = static_cast<int>(document.currentItem),
                         .layers = document.styles,
                         .cameras = project.cameras && flawOf(*project.cameras).empty()
                                        ? project.cameras
                                        : std::nullopt,
                         .savedAs = project.savedAs};
    for (const auto& [task, shelved] : document.attached.get<TaskState>().shelved) {
        stored.otherTasks[task] = {storedFormOf(shelved.pipeline), shelved.styles};
    }
    for (std::size_t i = 0; i < document.items.size(); ++i) {
        stored.items.push_back(storedFormOf(document.items[i]));
    }
    if (const auto& classes = document.attached.get<Classes>(); classes != Classes()) {
        stored.classes = classes;
    }
    if (const auto& files = document.attached.get<DetectionFiles>(); !files.isEmpty()) {
        stored.detections = StoredDetections{files, document.attached.get<DetectionDigests>()};
    }
    FieldWriter writer{fs::weakly_canonical(fs::absolute(folder)),
                       {{"format", projectFormat}, {"version", projectVersion}}};
    fields(writer, stored);
    return writer.object.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

Project parseProject(std::string_view text, const fs::path& folder) {
    const Json json = parseJson(text);
    if (!json.is_object() || json.value("format", Json()) != projectFormat) {
        throw Error("It is not a Voxcaliper project.");
    }
    const fs::path base = fs::weakly_canonical(fs::absolute(folder));
    const FieldReader reader{base, json};
    int version = 0;
    reader("version", version);
    require(version > 0, "it has no version");
    if (version > projectVersion) {
        throw Error(fmt::format("It has format version {}, and this Voxcaliper reads up to version "
                                "{}; install a newer one.",
                                version, projectVersion));
    }
    StoredProject stored;
    fields(reader, stored);
    require(stored.currentItem < std::ssize(stored.items),
            "the current item is not among its items");
    upgrade(stored, version);
    const Classes classes = stored.classes.value_or(Classes());
    checkStored(classes);
    std::vector<Item> items;
    std::ranges::transform(stored.items, std::back_inserter(items),
                           [&](const StoredItem& item) { return itemOf(item, classes); });
    if (stored.cameras) {
        refuse(flawOf(*stored.cameras));
    }
    TaskState tasks{taskNamed(stored.task).id};
    for (const auto& [task, other] : stored.otherTasks) {
        require(taskNamed(task).id != tasks.current,
                "its current task is also listed in \"other_tasks\"");
        tasks.shelved[task] = {pipelineOf(other.steps), checkedStyles(other.layers)};
    }
    Document document{pipelineOf(stored.steps), checkedStyles(stored.layers),
                      Items(std::move(items)), static_cast<std::size_t>(stored.currentItem),
                      Attachments::of(std::move(tasks), classes)};
    if (stored.detections) {
        attachDetections(document, *stored.detections);
    }
    return {std::move(document), stored.cameras, stored.savedAs};
}

void checkStorable(const Document& document) {
    const auto check = [](std::string_view flaw) {
        if (!flaw.empty()) {
            throw Error(fmt::format(
                "This change is refused, because a project could not store it: {}.", flaw));
        }
    };
    if (document.isEmpty()) {
        return;
    }
    for (const Edit& edit : document.item().edits) {
        check(flawOf(edit));
    }
    for (const LayerStyle& style : document.styles | std::views::values) {
        check(flawOf(style));
    }
    check(flawOfStepCount(document.pipeline.allSteps().size()));
}

Project readProject(const fs::path& path) {
    return io::namingTheFile("open", path, [&] {
        const std::string text = readJsonText(path);
        return parseProject(text, fs::canonical(path).parent_path());
    });
}

void checkProjectWritable(const fs::path& path) {
    if (!io::hasEnding(path, projectEnding)) {
        throw io::fileError("write", path, "The name of a project must end in .voxcal.");
    }
    io::checkReplaceable(path);
}

void writeProject(const fs::path& path, const Project& project) {
    checkProjectWritable(path);
    io::replaceFile(path, [&](std::ostream& file) {
        file << formatProject(project, fs::weakly_canonical(fs::absolute(path)).parent_path());
    });
}

} // namespace voxcaliper
