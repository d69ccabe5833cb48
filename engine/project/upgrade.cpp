#include "engine/project/upgrade.h"

#include "engine/catalog.h"
#include "engine/io/sha256.h"
#include "engine/io/slice_folder.h"

namespace voxcaliper::project_file {

namespace {

/// Corrections had no time point, and took objects out of every one. They were most likely made at
/// the one on show, whose numbers they keep.
void giveTimePoints(StoredItem& item) {
    const std::set<std::string> corrections{"add",    "add-whole", "remove", "remove-whole",
                                            "delete", "merge",     "cut"};
    for (Edit& edit : item.edits) {
        if (!item.sources.empty() &&
            (corrections.contains(edit.action) || edit.step == "examples")) {
            edit.time = item.sources.front().options.time;
        }
    }
}

/// A source's channel was also the only one that reached the steps which take them all.
void keepChosenChannels(StoredStep& step, const std::vector<Source>& sources) {
    for (const Port& port : operationNamed(step.operation).inputs) {
        const auto source = std::ranges::find(sources, step.inputs[port.key], &Source::role);
        const std::optional<int> channel = source == sources.end() ? std::nullopt : source->channel;
        if (port.kind == Kind::Channels && channel) {
            step.channels[port.key] = std::to_string(*channel);
        }
    }
}

void upgradeTo3(StoredProject& project) {
    for (StoredItem& item : project.items) {
        giveTimePoints(item);
        for (Source& source : item.sources) {
            if (std::string& id = source.options.seriesId; !id.empty() && !io::namesSlices(id)) {
                id = hashedSeriesId(id);
            }
        }
    }
    for (StoredStep& step : project.steps) {
        if (step.operation == "painted") {
            step.inputs["image"] = mainRole; // They lay on that, whatever the step named.
        } else {
            keepChosenChannels(step, project.items.at(project.currentItem).sources);
        }
    }
}

} // namespace

void upgrade(StoredProject& project, int version) {
    for (StoredStep& step : project.steps) {
        if (const Operation* operation = registry().find(step.operation)) {
            keepFormerDefaults(operation->params, version, step.settings);
        }
    }
    if (version < 3) {
        upgradeTo3(project);
    }
}

} // namespace voxcaliper::project_file
