#include "app/cli/call.h"
#include "app/cli/progress_bar.h"
#include "engine/models/sam.h"
#include "kernels/runtime/error.h"

namespace voxcaliper::cli {

namespace models_command {
namespace {

struct Flags {
    std::string action;
    std::string name;
    std::filesystem::path folder;
};

bool isWhole(const Weights& weights) {
    try {
        return !weights.read().empty();
    } catch (const Error&) {
        return false;
    }
}

Report run(const Call& call, const Flags& flags) {
    const Weights& weights = samWeights();
    if (!flags.folder.empty()) {
        weights.copyFrom(flags.folder);
    } else if (!isWhole(weights)) {
        ProgressBar bar(call);
        weights.download(bar.watching(Device()));
    }
    Report report;
    report.fields["path"] = asUtf8(weights.cachedPath().string());
    return report;
}

} // namespace
} // namespace models_command

void addModels(Commands& commands) {
    const auto [command, flags] = commands.add<models_command::Flags>(
        "models", "Gets a model's weights from their publisher, into your cache.",
        models_command::run);
    command.add_option("ACTION", flags.action)->required()->check(CLI::IsMember({"get"}));
    command.add_option("MODEL", flags.name)->required()->check(CLI::IsMember({"sam"}));
    command
        .add_option("--from", flags.folder,
                    "Take model.safetensors from this folder, and download nothing")
        ->type_name("DIR");
}

} // namespace voxcaliper::cli
