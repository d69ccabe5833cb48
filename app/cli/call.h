#pragma once

#include "app/cli/report.h"
#include "engine/data/doubts.h"
#include <CLI/CLI.hpp>
#include <filesystem>
#include <set>

namespace voxcaliper::cli {

/// What the flags of every command say. A command keeps its own flags to itself.
struct Call {
    /// Those that were typed, by their long names.
    std::set<std::string> flags;
    std::string device = "auto";
    Answers answers;
    bool mayOverwriteInput = false;
    /// Where to save the call as a project; empty for nowhere.
    std::filesystem::path project;
    bool wantsJson = false;
    bool isQuiet = false;
    /// Shows text on the terminal; empty where progress is not wanted.
    std::function<void(const std::string&)> showProgress;
};

class Commands {
public:
    explicit Commands(CLI::App& app) : app_(app) {}

    /// Adds a command with the flags of every command, and returns it and its own flags' values,
    /// which `run` gets once they are parsed.
    template <class Flags, class Run>
    std::pair<CLI::App&, Flags&> add(const std::string& name, const std::string& help, Run run) {
        const auto flags = std::make_shared<Flags>();
        return {
            addCommand(name, help, [flags, run](const Call& call) { return run(call, *flags); }),
            *flags};
    }

    bool has(const std::string& name) const {
        return app_.get_subcommand_no_throw(name) != nullptr;
    }
    /// These are for after parsing.
    Call& call() { return call_; }
    Report run() const { return chosen_(call_); }

private:
    CLI::App& addCommand(const std::string& name, const std::string& help,
                         const std::function<Report(const Call&)>& run);

    CLI::App& app_;
    Call call_;
    std::function<Report(const Call&)> chosen_;
};

// Each is defined in its file under commands/.
void addFileCommands(Commands& commands);
void addStudyCommands(Commands& commands);
void addCompare(Commands& commands);
void addMeasure(Commands& commands);
void addCircles(Commands& commands);
void addAnnotationCommands(Commands& commands);
void addDetectionCommands(Commands& commands);
void addSweep(Commands& commands);
void addTransform(Commands& commands);
void addSegment(Commands& commands);
void addModels(Commands& commands);
void addLessons(Commands& commands);
void addPlugIns(Commands& commands);
/// Python takes a while to start, so only the command of a plug-in waits for it.
void loadPlugInFor(std::string_view command);
/// One for each operation that has no command of its own by then.
void addStepCommands(Commands& commands);

} // namespace voxcaliper::cli
