#pragma once

#include "engine/models/description.h"

namespace voxcaliper {

/// Fills in the input's axes and fixed lengths from the network's own shape. Throws Error, with a
/// sentence that says why, where it does not fit such an image.
void fitInput(ModelDescription& described, const std::vector<std::vector<Index>>& shapes,
              Index channels, const Size3& size);

/// Where the values of a tensor lie.
struct TensorLayout {
    /// Along x, y, z and the channels.
    std::array<Index, 4> lengths{1, 1, 1, 1};
    std::array<Index, 4> strides{};

    /// `axes` has a letter for each of the shape's.
    TensorLayout(const std::string& axes, const std::vector<Index>& shape);

    Index at(const Voxel& voxel, Index channel) const {
        return voxel[0] * strides[0] + voxel[1] * strides[1] + voxel[2] * strides[2] +
               channel * strides[3];
    }
};

/// The output's axes are the input's unless they were described. Throws Error for one that is no
/// image.
TensorLayout outputLayout(const ModelDescription& described, const std::vector<Index>& shape);

} // namespace voxcaliper
