#pragma once

#include "kernels/runtime/grid.h"

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace voxcaliper {

/// One step before or after a network, by its name and arguments in bioimage.io's terms.
struct Processing {
    std::string name;
    /// Each has one value, or one for each channel.
    std::map<std::string, std::vector<double>> numbers;
    /// Whether statistics are each channel's own.
    bool isPerChannel = false;
};

/// What a bioimage.io package says of its network's first input and output. For a bare network all
/// of it is empty.
struct ModelDescription {
    /// Letters of "bczyx".
    std::string inputAxes;
    std::string outputAxes;
    /// Along x, y and z, a tile's length is `least` and any number of steps; 0 where nothing is
    /// said.
    Size3 least{};
    Size3 step{};
    std::optional<Index> halo;
    std::vector<Processing> before;
    std::vector<Processing> after;
    /// The ONNX file's name in the package.
    std::string weights;
};

/// Of format 0.4 or 0.5. Throws Error with the bare cause.
ModelDescription parseDescription(const std::string& yaml);

} // namespace voxcaliper
