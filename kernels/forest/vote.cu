#include "kernels/forest/features.h"
#include "kernels/runtime/launch.cuh"

namespace voxcaliper::kernels {

namespace forests {
namespace {

constexpr const char* activity = "classifying";

struct WriteFeatures {
    Features features;
    int count;
    const Index* voxels;
    float* output;

    HOST_DEVICE void operator()(Index i) const {
        features.write(placeOf(voxelAt(features.size, voxels[i])), voxels[i], output + i * count,
                       1);
    }
};

/// A warp takes 8 x 4 voxels, which mostly go the same way. Their features never leave the block's
/// shared memory, and a thread counts its votes in the bytes of two words.
__global__ void voteKernel(unsigned firstBlock, const __grid_constant__ Vote vote) {
    const Size3& size = vote.features.size;
    const Size3 blocks{divideRoundingUp(size[0], blockDim.x), divideRoundingUp(size[1], blockDim.y),
                       size[2]};
    const Voxel block = voxelAt(blocks, firstBlock + blockIdx.x);
    const Place place{static_cast<int>(block[0] * blockDim.x + threadIdx.x),
                      static_cast<int>(block[1] * blockDim.y + threadIdx.y),
                      static_cast<int>(block[2])};
    if (place[0] >= size[0] || place[1] >= size[1]) {
        return;
    }
    const unsigned threads = blockDim.x * blockDim.y;
    const Index voxel = linearIndex(size, {place[0], place[1], place[2]});
    float* features = sharedMemory<float>() + (threadIdx.y * blockDim.x + threadIdx.x);
    vote.features.write(place, voxel, features, threads);
    std::uint64_t first = 0;
    std::uint64_t second = 0;
    for (int tree = 0; tree < vote.trees; ++tree) {
        auto at = static_cast<unsigned>(vote.roots[tree]);
        TreeNode node = vote.nodes[at];
        while (node.feature() != TreeNode::leaf) {
            const unsigned own = node.feature() * threads;
            at += node.target() + (features[own] > node.threshold ? 1 : 0);
            node = vote.nodes[at];
        }
        const std::uint64_t one = std::uint64_t{1} << node.target() % 8 * 8;
        first += node.target() < 8 ? one : 0;
        second += node.target() < 8 ? 0 : one;
    }
    vote.decide(voxel, [&](int own) {
        return static_cast<int>((own < 8 ? first : second) >> own % 8 * 8 & 0xff);
    });
}

void voteOnCuda(const Device& device, const Vote& vote) {
    constexpr Index width = 8;
    const Index bytesEachRow = width * vote.features.count() * Index{sizeof(float)};
    const Index height = std::clamp<Index>((24 << 10) / bytesEachRow / 4 * 4, 4, 16);
    const Size3& size = vote.features.size;
    launchInParts(device, activity,
                  {divideRoundingUp(size[0], width) * divideRoundingUp(size[1], height) * size[2],
                   dim3(width, height), height * bytesEachRow},
                  width * height * 4 * vote.trees, voteKernel, vote);
}

} // namespace
} // namespace forests

std::vector<float> featuresAt(const Device& device, const SmoothedChannels& image,
                              const std::vector<Index>& voxels) {
    const forests::Features features(image);
    const Buffer places = device.upload(voxels);
    const Buffer output = device.allocate<float>(std::ssize(voxels) * features.count());
    forEach(device, forests::activity, std::ssize(voxels),
            forests::WriteFeatures{features, features.count(), places.data<Index>(),
                                   output.data<float>()},
            features.count());
    return device.download<float>(output);
}

void takeOffsetsOff(std::span<float> features, bool isVolume,
                    const std::array<float, mostFeatureChannels>& offsets) {
    const int eachChannel = featureCount(1, isVolume);
    for (Index i = 0; i < std::ssize(features); i += eachChannel / forests::scaleCount) {
        features[i] -= offsets.at(i / eachChannel);
    }
}

void classify(const Device& device, const Forest& forest, const SmoothedChannels& image,
              const ForestMaps& maps) {
    const Buffer roots = device.upload(forest.roots);
    const Buffer nodes = device.upload(forest.nodes);
    const forests::Vote vote{forests::Features(image), roots.data<std::int32_t>(),
                             nodes.data<TreeNode>(),   static_cast<int>(forest.roots.size()),
                             forest.classes,           maps};
    (device.isCuda() ? forests::voteOnCuda : forests::voteOnCpu)(device, vote);
}

} // namespace voxcaliper::kernels
