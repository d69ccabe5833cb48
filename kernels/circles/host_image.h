#pragma once

#include "kernels/circles/samples.h"
#include "kernels/circles/thorough.h"

#include <atomic>
#include <map>
#include <mutex>

namespace voxcaliper::kernels::hough {

/// A scene's image in the host's memory. One that is only on the GPU, or on the disk, is copied in
/// parts as they are needed, since the second look usually reads little of it.
class HostImage : public CircleImage {
public:
    /// The scene must outlive it.
    HostImage(Device device, const CircleScene& scene);

    /// Adds every channel's samples to `sums`, sector by sector and outwards. Any thread may call
    /// it.
    void addFan(const FanShape& shape, const std::vector<Vec3>& headings, float* sums) const;

private:
    /// Of an image in parts. Neighbours share a layer of voxels, so a sample needs only one.
    struct Block {
        VoxelBox box;
        std::vector<Buffer> channels;
    };

    void fetch(const FanShape& shape) const;
    std::shared_ptr<const Block> blockAt(const Voxel& low) const;
    void addFromBlocks(const FanShape& shape, const Vec3& heading, float* sums) const;

    Device device_;
    const CircleImage& onDevice_;
    /// Empty where the host has the whole image already.
    std::vector<Buffer> copies_;
    mutable std::vector<std::atomic<bool>> hasPart_;
    mutable std::map<Voxel, std::shared_ptr<const Block>> blocks_;
    mutable std::mutex copying_;
};

} // namespace voxcaliper::kernels::hough
