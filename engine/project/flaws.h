#pragma once

#include "engine/data/edit.h"
#include "engine/data/layer_style.h"
#include "engine/display/cameras.h"

/// What keeps a part of a project from being used; empty where nothing does.
namespace voxcaliper::project_file {

std::string_view flawOf(const Edit& edit);
std::string_view flawOf(const LayerStyle& style);
std::string_view flawOf(const Cameras& cameras);

} // namespace voxcaliper::project_file
