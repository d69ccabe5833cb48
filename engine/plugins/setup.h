#pragma once

#include <filesystem>

/// Where plug-ins come from. Only the user's own settings say that, and never a project.
namespace voxcaliper::plugins {

/// VOXCALIPER_PLUGINS, or else one among the user's settings.
std::filesystem::path folder();

/// VOXCALIPER_PYTHON, or else the chosen one, or else "python3".
std::string python();
/// Throws Error where that cannot be stored.
void choosePython(const std::filesystem::path& program);

/// Whether the folder holds a script or a Python has been chosen. Otherwise none is started.
bool areSetUp();

} // namespace voxcaliper::plugins
