#pragma once

#include "kernels/runtime/device.h"

#include <span>

/// A random forest that classifies voxels by an image's look at several scales. Features round
/// alike on both back ends and votes are counted, so both give the same classes.
namespace voxcaliper::kernels {

/// Of the Gaussians, in the finest voxels.
constexpr std::array<double, 6> featureSigmas{0.5, 1, 2, 4, 8, 16};
constexpr int mostFeatureChannels = 10;
constexpr int mostClasses = 16;
constexpr int mostTrees = 255;
constexpr int deepestTree = 40;

/// For each channel and scale: the value, its difference from the next scale's, the gradient's
/// length, and the Hessian's eigenvalues.
constexpr int featureCount(int channels, bool isVolume) {
    return channels * static_cast<int>(featureSigmas.size()) * (isVolume ? 6 : 5);
}

struct SmoothedChannels {
    /// By channel and then by sigma, in the memory of the device.
    std::vector<const float*> planes;
    Size3 size;
    Vec3 spacing;
    /// By channel, what is taken off its values.
    std::array<float, mostFeatureChannels> offsets{};
};

/// Changes an example's features to what they are with these offsets in place of none.
void takeOffsetsOff(std::span<float> features, bool isVolume,
                    const std::array<float, mostFeatureChannels>& offsets);

/// By voxel and then by feature.
std::vector<float> featuresAt(const Device& device, const SmoothedChannels& image,
                              const std::vector<Index>& voxels);

struct alignas(8) TreeNode {
    static constexpr std::uint32_t leaf = 1023;

    /// A feature above it leads to the second child.
    float threshold;
    /// The feature, or `leaf`, in the lowest 10 bits. Above them is the class of a leaf, from 0, or
    /// else how many nodes later the two children stand.
    std::uint32_t packed;

    HOST_DEVICE std::uint32_t feature() const { return packed & leaf; }
    HOST_DEVICE std::uint32_t target() const { return packed >> 10; }
};

struct Forest {
    int features = 0;
    int classes = 0;
    std::vector<std::int32_t> roots;
    std::vector<TreeNode> nodes;
};

/// Throws Error for one that could lead a walk astray.
void checkForest(const Forest& forest);

struct Examples {
    /// By example and then by feature.
    std::vector<float> features;
    /// From 0.
    std::vector<std::uint8_t> classes;
};

/// As Breiman (2001): each tree takes a bootstrap sample, and splits by Gini impurity on the best
/// of sqrt(features) random ones until its leaves are pure. It runs on the CPU, and repeats.
Forest growForest(const Device& device, const Examples& examples, int trees);

/// Where the votes go. The last two may be null.
struct ForestMaps {
    /// From 1. Of classes with equal votes, the first wins.
    std::uint8_t* classes;
    /// The share of the votes for the class `chosen`, which counts from 0.
    float* probability = nullptr;
    /// 1 less the winner's lead over the next, as a share of the votes.
    float* doubt = nullptr;
    int chosen = 0;
};

void classify(const Device& device, const Forest& forest, const SmoothedChannels& image,
              const ForestMaps& maps);

} // namespace voxcaliper::kernels
