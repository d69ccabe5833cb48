#pragma once

#include "engine/data/model.h"
#include "engine/models/description.h"
#include "engine/models/network.h"

/// A user's network, as a Model that a project can hold.
namespace voxcaliper {

/// An ONNX file, with its .data file if that lies beside it; or a bioimage.io package, as a .zip,
/// a folder or the .yaml file in one. Throws Error, naming the file and the cause.
Model readNetwork(const std::filesystem::path& path);

/// These throw Error with the bare cause.
ModelDescription descriptionOf(const Model& model);
std::unique_ptr<Network> networkOf(const Model& model, const Device& cpu);

} // namespace voxcaliper
