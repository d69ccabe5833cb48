#include "app/cli/call.h"
#include "engine/data/kept_tiles.h"
#include "engine/graph/device_choice.h"
#include "engine/io/image_file.h"
#include "kernels/runtime/error.h"
#include "kernels/runtime/platform.h"

#include <fmt/format.h>

#include <iostream>

namespace voxcaliper::cli {

namespace {

constexpr int exitBadInput = 1;
constexpr int exitWrongCall = 2;

int run(int argc, char** argv) {
    CLI::App app("Measures images and volumes from the command line.", "voxcaliper-cli");
    app.set_version_flag("--version", VOXCALIPER_VERSION);
    app.require_subcommand(1);
    loadPlugInFor(argc > 1 ? argv[1] : "");
    Commands commands(app);
    for (const auto add : {addFileCommands, addStudyCommands, addCompare, addMeasure, addCircles,
                           addAnnotationCommands, addDetectionCommands, addSweep, addTransform,
                           addSegment, addModels, addLessons, addPlugIns, addStepCommands}) {
        add(commands);
    }
    Call& call = commands.call();
    try {
        app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? 0 : exitWrongCall;
    }
    const bool showsProgress = !call.isQuiet && platform::errorOutputIsTerminal();
    Report report;
    {
        const platform::Silence silence;
        if (showsProgress) {
            call.showProgress = [&](const std::string& text) { silence.say(text); };
        }
        kept_tiles::enable(VOXCALIPER_VERSION);
        report = commands.run();
    }
    kept_tiles::remove(kept_tiles::take());
    if (kept_tiles::reused() > 0) {
        report.notices.push_back(fmt::format(
            "The work of a run that was stopped was resumed: {} of its tiles were used.",
            kept_tiles::reused()));
    }
    if (call.device == "auto" && report.fields.value("device", "") == "cpu" &&
        !whyNoCard().empty()) {
        report.fields["device_reason"] = whyNoCard();
    }
    if (call.wantsJson) {
        printJson(report);
    } else if (!call.isQuiet) {
        printText(report);
    }
    for (const std::string& notice : report.notices) {
        std::cerr << (call.isQuiet ? "" : "Notice: " + notice + '\n');
    }
    for (const std::string& error : report.errors) {
        std::cerr << error << '\n';
    }
    if (!std::cout.flush()) {
        throw Error("Cannot write to standard output.");
    }
    return report.errors.empty() ? 0 : exitBadInput;
}

} // namespace

} // namespace voxcaliper::cli

int main(int argc, char** argv) {
    voxcaliper::io::serveAsDecoderIfAsked(argc, argv);
    try {
        return voxcaliper::cli::run(argc, argv);
    } catch (const std::bad_alloc&) {
        std::cerr << "There is not enough memory.\n";
        return voxcaliper::cli::exitBadInput;
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        const bool isWrongCall = dynamic_cast<const CLI::ParseError*>(&error) != nullptr;
        return isWrongCall ? voxcaliper::cli::exitWrongCall : voxcaliper::cli::exitBadInput;
    }
}
