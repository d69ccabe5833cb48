#include "engine/study/inputs.h"

#include "engine/data/text.h"
#include "engine/graph/typed_lengths.h"
#include "engine/io/find_images.h"
#include "engine/io/slice_folder.h"
#include "engine/sources/source_files.h"
#include "engine/study/planning.h"
#include "engine/study/records.h"

#include "engine/detections/review.h"
#include "engine/objects/roi.h"
#include "engine/study/name_pattern.h"
#include <fmt/format.h>

namespace voxcaliper {

namespace fs = std::filesystem;

namespace {

/// Steps that follow objects take numbered files as time lapses.
std::string patternFor(const Pipeline& pipeline) {
    const bool followsTime = std::ranges::any_of(pipeline.steps(), &Step::spansTime);
    return std::string(followsTime ? io::timeMark : "");
}

/// Of the numbered slices that the project reads; empty where it reads none.
std::string slicePatternOf(const Document& project) {
    for (const Source& source :
         project.item().sources | std::views::take(sourcesNeededBy(project))) {
        if (io::namesSlices(source.options.seriesId)) {
            return source.options.seriesId;
        }
    }
    return patternFor(project.pipeline);
}

/// That of a TIFF file. A folder's has an id.
void takeSeries(Item& item, const Item& model) {
    for (std::size_t i = 0; i < item.sources.size(); ++i) {
        if (ReadOptions& options = item.sources[i].options;
            options.seriesId.empty() && model.sources.at(i).options.seriesId.empty()) {
            options.series = model.sources[i].options.series;
        }
    }
}

/// `own` is the project's item of this image, if it has one.
void takeSettings(Item& item, const Item& model, const Item* own) {
    std::vector<Source> sources = std::move(item.sources);
    for (std::size_t i = 0; i < sources.size(); ++i) {
        const bool isOwn =
            own != nullptr && i < own->sources.size() && isSameImage(own->sources[i], sources[i]);
        const Source& known = (isOwn ? *own : model).sources.at(i);
        sources[i].role = model.sources.at(i).role;
        sources[i].channel = known.channel;
        sources[i].options.time = known.options.time;
        sources[i].options.answers = known.options.answers;
        if (isOwn) {
            sources[i].calibration = known.calibration;
            sources[i].sha256 = known.sha256;
        }
    }
    item = own != nullptr ? *own : Item();
    item.sources = std::move(sources);
}

void addInputs(Study& study, std::vector<Item>& items) {
    const KnownItems known(study.document.items);
    std::vector<fs::path> paths;
    std::ranges::transform(items, std::back_inserter(paths),
                           [](const Item& item) { return wholePathOf(item.sources.front().path); });
    const fs::path common = io::commonFolderOf(paths);
    for (std::size_t i = 0; i < items.size(); ++i) {
        const Source main = items[i].sources.front();
        takeSeries(items[i], study.document.item());
        takeSettings(items[i], study.document.item(), known.find(items[i].sources.front()));
        const fs::path name = paths[i].lexically_relative(common).replace_filename(main.name());
        study.inputs.push_back({name.generic_string(), resultsFolder / name});
    }
}

bool isRegion(const Edit& edit) {
    return roiOf(edit, {}).has_value();
}

/// An input keeps any that were drawn on itself.
void shareRegions(Study& study, std::vector<Item>& items, bool isWanted) {
    Index lacking = 0;
    for (Item& item : items) {
        if (std::ranges::none_of(item.edits, isRegion) && hasRegions(study.document)) {
            ++lacking;
            std::ranges::copy_if(study.document.item().edits, std::back_inserter(item.edits),
                                 [&](const Edit& edit) { return isWanted && isRegion(edit); });
        }
    }
    if (lacking > 0) {
        study.notices.push_back(
            isWanted
                ? fmt::format("Inputs that get the regions of \"{}\", at the same voxels: {}.",
                              study.document.item().sources.front().name(), lacking)
                : fmt::format("Inputs that have no region, and are measured whole: {}. To give "
                              "them the project's, use the same regions for all (--same-regions).",
                              lacking));
    }
}

void addFields(Study& study, const std::vector<Item>& items, const std::string& text) {
    const NamePattern pattern(text);
    study.fieldNames = pattern.fields();
    Index unmatched = 0;
    for (std::size_t i = 0; i < items.size() && !text.empty(); ++i) {
        const Source& main = items[i].sources.front();
        const std::filesystem::path path =
            main.sample.empty() ? wholePathOf(main.path) : fs::path(main.name());
        std::vector<std::string>& values = study.inputs[i].fields = pattern.valuesIn(path);
        if (values.empty() && io::namesSlices(main.options.seriesId)) {
            values = pattern.valuesIn(path / main.options.seriesId);
        }
        if (values.empty() && unmatched++ == 0) {
            study.notices.push_back(fmt::format(
                "Some names do not fit \"{}\", so their columns are empty. The first is \"{}\".",
                text, study.inputs[i].name));
        }
    }
    if (unmatched == std::ssize(items)) {
        throw Error(fmt::format("No input's name fits \"{}\"; the first is \"{}\". Put * for each "
                                "part that is not wanted.",
                                text, study.inputs.at(0).name));
    }
}

void noteMovedCorrections(const Document& project, std::vector<std::string>& notices) {
    for (std::size_t i = 0; i < project.items.size(); ++i) {
        if (const Item& item = project.items[i];
            item.hasCorrections() && firstMissingSource({.items = Items({item})})) {
            notices.push_back(fmt::format("\"{}\" has moved, so its corrections are not applied. "
                                          "Give its new location (--locate).",
                                          item.sources.front().name()));
        }
    }
}

/// Leaves every typed length with a unit, which is that of the project's image.
Pipeline stepsFor(Document project, const InputChoice& choice, const Device& device) {
    project.changeItem([&](Item& item) { giveAnswers(item, choice.answers); });
    recalibrate(project, choice.calibration, device);
    for (const std::string& assignment : choice.assignments) {
        project.pipeline.set(assignment);
    }
    pinLengths(project.pipeline, gridsOf(project.item(), device));
    return project.pipeline;
}

std::map<std::string, Model> modelsLearntIn(Document project, const InputChoice& choice,
                                            const Device& device) {
    std::map<std::string, Model> models;
    project.changeItem([&](Item& item) { giveAnswers(item, choice.answers); });
    Cache cache({});
    Evaluator evaluator(project, cache, device);
    for (const Step& step : project.pipeline.steps()) {
        if (const auto learnt =
                step.model ? std::nullopt : evaluator.modelOf(step, project.currentItem)) {
            models.emplace(step.id, *learnt);
        }
    }
    return models;
}

std::vector<Item> itemsOfProject(Study& study) {
    const Items& own = study.document.items;
    std::vector<Item> items;
    for (std::size_t i = 0; i < own.size(); ++i) {
        const std::string name = items.emplace_back(own[i]).sources.front().name();
        // Numbered, because inputs from different folders may share a name.
        study.inputs.push_back({name, own.size() == 1 ? "" : fmt::format("{}-{}", i + 1, name)});
    }
    return items;
}

std::vector<Item> itemsOfInputs(Study& study, const InputChoice& choice, const Device& device) {
    Document& project = study.document;
    if (!reviewIn(project.pipeline).empty()) {
        throw Error("A review of detections already covers all its images, so it cannot be run on "
                    "other inputs.");
    }
    std::vector<std::string> patterns = choice.patterns;
    for (std::string& pattern : patterns) {
        pattern.erase(pattern.find_last_not_of('/') + 1);
    }
    checkPatterns(project, patterns);
    const std::vector<Source> sources =
        sourcesIn(choice.paths, slicePatternOf(project), device, study.notices);
    std::vector<Item> items;
    if (patterns.empty()) {
        std::ranges::transform(sources, std::back_inserter(items),
                               [](const Source& source) { return Item{{source}}; });
    } else {
        items = itemsByPattern(sources, patterns, study.notices);
    }
    findMovedItems(project, sources, device);
    addInputs(study, items);
    std::vector<std::string> ofCalibrations;
    study.calibrations = typedCalibrationsOf(project, device, ofCalibrations);
    if (choice.calibration.spacing.empty()) {
        addNotices(study.notices, ofCalibrations);
    }
    noteMovedCorrections(project, study.notices);
    shareRegions(study, items, choice.sharesRegions);
    return items;
}

} // namespace

std::size_t sourcesNeededBy(const Document& project) {
    const std::vector<Source>& sources = project.item().sources;
    std::size_t needed = 1;
    for (const Step& step : project.pipeline.steps()) {
        for (const auto& [port, ref] : step.inputs) {
            if (const auto used = std::ranges::find(sources, ref, &Source::role);
                used != sources.end()) {
                needed = std::max<std::size_t>(needed, used - sources.begin() + 1);
            }
        }
    }
    return needed;
}

bool hasRegions(const Document& project) {
    return std::ranges::any_of(project.item().edits, [&](const Edit& edit) {
        return isRegion(edit) && project.pipeline.has(edit.step);
    });
}

void giveAnswers(Item& item, const Answers& answers) {
    for (Source& source : item.sources) {
        for (const auto& [key, answer] : answers) {
            source.options.answers[key] = answer;
        }
    }
}

Document documentOfTask(const Task& task, const InputChoice& choice, const Device& cpu) {
    Document document = documentFor(task.id);
    std::vector<std::string> notices;
    const std::vector<Source> sources =
        sourcesIn(choice.paths, patternFor(task.pipeline), cpu, notices);
    const Item first = choice.patterns.empty()
                           ? Item{{sources.front()}}
                           : itemsByPattern(sources, choice.patterns, notices).at(0);
    Item item;
    for (const Source& source : first.sources) {
        item.addSource(source);
    }
    giveAnswers(item, choice.answers);
    document.items = Items({item});
    if (item.sources.size() > 1 || task.waitsForMasks) {
        Cache cache({});
        Evaluator evaluator(document, cache, cpu);
        feedMasks(document.pipeline, task, sourceKindsOf(evaluator));
    }
    return document;
}

Study planStudy(Document project, const InputChoice& choice, const Device& device) {
    Study study{.document = std::move(project), .isOfProject = choice.paths.empty()};
    Document& document = study.document;
    study.notices = identifyDetections(document, device);
    std::vector<Item> items =
        study.isOfProject ? itemsOfProject(study) : itemsOfInputs(study, choice, device);
    addFields(study, items, choice.fields);
    document.pipeline = stepsFor(document, choice, device);
    study.learnt = modelsLearntIn(document, choice, device);
    for (Item& item : items) {
        Calibration& own = item.sources.front().calibration;
        own = typedOver(own, choice.calibration);
        giveAnswers(item, choice.answers);
    }
    study.projectItems = std::exchange(document.items, Items(std::move(items)));
    document.currentItem = study.isOfProject ? document.currentItem : 0;
    return study;
}

} // namespace voxcaliper
