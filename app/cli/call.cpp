#include "app/cli/call.h"
#include "kernels/runtime/memory_limits.h"
#include "kernels/runtime/parallel.h"

namespace voxcaliper::cli {

namespace {

void addDoubtFlags(CLI::App& command, Answers& answers) {
    for (const Doubt* doubt : doubts()) {
        const std::string flag = "--" + doubt->key;
        const auto store = [&answers, doubt](const std::string& value) {
            answers[doubt->key] = value;
        };
        std::vector<std::string> values;
        std::ranges::transform(doubt->answers, std::back_inserter(values), &Doubt::Answer::value);
        if (values.size() == 1) {
            command.add_flag_callback(flag, std::bind_front(store, values.front()), doubt->help);
        } else {
            command.add_option_function<std::string>(flag, store, doubt->help)
                ->check(CLI::IsMember(values));
        }
    }
}

} // namespace

CLI::App& Commands::addCommand(const std::string& name, const std::string& help,
                               const std::function<Report(const Call&)>& run) {
    constexpr int mostThreads = 4096;
    CLI::App& command = *app_.add_subcommand(name, help);

    command
        .add_option("--device", call_.device, "Where to compute; auto uses the GPU if there is one")
        ->check(CLI::IsMember({"auto", "cpu", "cuda"}));
    command
        .add_option_function<int>("--threads", limitThreads, "The maximum number of CPU threads")
        ->check(CLI::Range(1, mostThreads));
    const auto limitMemory = [](Index megabytes) { platform::limitMemory(megabytes * 1'000'000); };
    command
        .add_option_function<Index>("--memory", limitMemory,
                                    "The maximum amount of main memory to use")
        ->type_name("MB")
        ->check(CLI::Range(Index{1}, Index{1'000'000'000}));
    command
        .add_option("--save-project", call_.project,
                    "Also save the files and steps as a .voxcal project")
        ->type_name("FILE");
    command.add_flag("--overwrite-input", call_.mayOverwriteInput,
                     "Allow an output to replace an input file");
    command.add_flag("--json", call_.wantsJson, "Print the result as one JSON object");
    command.add_flag("--quiet", call_.isQuiet, "Print only errors, and JSON if asked for");
    addDoubtFlags(command, call_.answers);
    command.callback([this, &command, run] {
        for (const CLI::Option* option : command.parse_order()) {
            call_.flags.insert(option->get_name());
        }
        chosen_ = run;
    });
    return command;
}

} // namespace voxcaliper::cli
