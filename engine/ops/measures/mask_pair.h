#pragma once

#include "engine/ops/common.h"

/// What margins and comparisons share.
namespace voxcaliper {

/// Two masks on one grid.
struct MaskPair {
    std::array<Image, 2> masks;
    std::array<Image, 2> surfaces;
    /// Whether the image's border cuts each.
    std::array<bool, 2> isCut;
    Index voxelsInBoth;
};

/// On the `gridForBoth`. Neither may be empty.
MaskPair pairOf(const Device& device, const Image& first, const Image& second, double reach = 0);

/// Caches the pair as a stage.
MaskPair rememberPair(const Context& context, const std::string& stage,
                      const std::function<MaskPair()>& make);

/// What the pair's numbers leave out. The sentences call the masks by `names`.
std::vector<std::string> noticesOfPair(const MaskPair& pair, const std::array<Image, 2>& given,
                                       const std::array<std::string, 2>& names);

/// Linear between the ranks of a sorted list that is not empty.
double percentileOf(std::span<const float> sorted, double share);

/// Lines between two places, each captioned with its length, which `label` names.
Shapes distanceLines(const Geometry& grid, const std::vector<std::pair<Vec3, Vec3>>& ends,
                     const std::string& label, std::vector<double> lengths);

/// On a step of two masks it aligns the second with the first, by a step that it adds.
ToolSpec landmarkTool(const std::string& port = {});

/// The sides of a voxel, which bound the accuracy of what is measured between surfaces.
Numbers voxelSizeOf(const Geometry& grid);

} // namespace voxcaliper
