#pragma once

#include "engine/study/calibrations.h"
#include "engine/tasks/switching.h"

/// A study, which users know as a batch, is one pipeline over many inputs. See docs/batch.md.
namespace voxcaliper {

struct StudyInput {
    std::string name;
    /// Of its results, within the study's.
    std::filesystem::path folder;
    /// What its name says; empty where that does not fit.
    std::vector<std::string> fields;
};

struct Study {
    /// With an item for each input.
    Document document;
    std::vector<StudyInput> inputs;
    /// Whether they are the project's own items, whose corrections outlast a change of their files.
    bool isOfProject = false;
    std::vector<std::string> notices;
    std::vector<TypedCalibration> calibrations;
    /// The project's own, where they were found.
    Items projectItems;
    /// By step, what the project's hand work teaches, since each input is computed alone.
    std::map<std::string, Model> learnt;
    std::vector<std::string> fieldNames;
};

struct InputChoice {
    /// Files, and folders that stand for the images and series in them.
    std::vector<std::filesystem::path> paths;
    /// None, or one for each source in turn: the end of a path, with a * for what a case's files
    /// share.
    std::vector<std::string> patterns;
    /// For every main source, in place of its own.
    Calibration calibration;
    /// For every source, over those that the project has stored.
    Answers answers;
    /// STEP.KEY=VALUE, with lengths in the unit of the project's image under that calibration.
    std::vector<std::string> assignments;
    /// Takes columns from the inputs' names, as `NamePattern` does.
    std::string fields;
    /// Whether an input with no regions gets those of the project's current item.
    bool sharesRegions = false;
};

/// Of the project's own items, where there are no paths. An input that is one of the project's
/// items has that one's corrections and calibration, and any other only its channel, time point,
/// series and answers. Throws Error where there is nothing to run, the patterns do not suit the
/// steps, or the unit of a typed length cannot be found out.
Study planStudy(Document project, const InputChoice& choice, const Device& device);

/// The task as the window would start it on the first of the inputs.
Document documentOfTask(const Task& task, const InputChoice& choice, const Device& cpu);

/// Whether its current item has any for its steps.
bool hasRegions(const Document& project);

/// Gives every source of the item these answers, over its own.
void giveAnswers(Item& item, const Answers& answers);

/// How many of the current item's sources an input must give.
std::size_t sourcesNeededBy(const Document& project);

/// For the current item's needed sources; empty where their names have nothing in common.
std::vector<std::string> guessPatterns(const Document& project);

/// Whether both read the same files, whatever their other settings.
bool isSameImage(const Source& a, const Source& b);

} // namespace voxcaliper
