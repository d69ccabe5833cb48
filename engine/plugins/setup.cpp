#include "engine/plugins/setup.h"

#include "engine/io/replace_file.h"

#include <algorithm>
#include <fstream>

namespace voxcaliper::plugins {

namespace fs = std::filesystem;

namespace {

std::string variable(const char* name, const std::string& otherwise) {
    const char* value = std::getenv(name);
    return value != nullptr && *value != 0 ? value : otherwise;
}

fs::path settingsFolder() {
    return fs::path(variable("XDG_CONFIG_HOME", variable("HOME", "") + "/.config")) / "voxcaliper";
}

/// Empty where there is none.
std::string chosenPython() {
    std::string stored;
    std::getline(std::ifstream(settingsFolder() / "python"), stored);
    return variable("VOXCALIPER_PYTHON", stored);
}

} // namespace

fs::path folder() {
    return fs::absolute(variable("VOXCALIPER_PLUGINS", settingsFolder() / "plugins"));
}

std::string python() {
    const fs::path chosen = chosenPython();
    // A link is not followed, since a virtual environment is known by the link's place.
    return chosen.empty() ? "python3" : chosen.has_parent_path() ? fs::absolute(chosen) : chosen;
}

void choosePython(const fs::path& program) {
    std::error_code reportedOnWriting;
    fs::create_directories(settingsFolder(), reportedOnWriting);
    io::replaceFile(settingsFolder() / "python",
                    [&](std::ostream& file) { file << fs::absolute(program).string() << '\n'; });
}

bool areSetUp() {
    std::error_code missing;
    return !chosenPython().empty() ||
           std::ranges::any_of(fs::directory_iterator(folder(), missing),
                               [](const fs::path& file) { return file.extension() == ".py"; });
}

} // namespace voxcaliper::plugins
