#include "engine/plugins/plug_ins.h"
#include "app/cli/call.h"
#include "engine/catalog.h"
#include "engine/plugins/setup.h"

namespace voxcaliper::cli {

void addPlugIns(Commands& commands) {
    commands.add<std::monostate>("plugins", "Lists the steps that your Python adds.",
                                 [](const Call&, std::monostate) {
                                     const plugins::Findings findings = plugins::load();
                                     Report report{.errors = findings.problems};
                                     report.fields["python"] = asUtf8(plugins::python());
                                     report.fields["folder"] = asUtf8(plugins::folder().string());
                                     report.fields["steps"] = Json::array();
                                     for (const Operation* operation : findings.operations) {
                                         report.fields["steps"].push_back(operation->id);
                                     }
                                     return report;
                                 });
}

void loadPlugInFor(std::string_view command) {
    if (command.starts_with(plugins::idStart)) {
        for (const Operation* operation : plugins::load().operations) {
            if (operation->id != command) {
                registry().retire(operation->id); // Its flags could clash with ours.
            }
        }
        if (registry().find(command) == nullptr) {
            throw Error("There is no plug-in step \"" + std::string(command) +
                        "\". The command plugins lists those that were found.");
        }
    }
}

} // namespace voxcaliper::cli
