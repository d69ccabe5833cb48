#pragma once

#include "kernels/circles/thorough.h"

#include <atomic>
#include <mutex>

namespace voxcaliper::kernels::hough {

/// A scene's image in the host's memory. One that is only on the GPU is copied in parts as they are
/// needed, since the second look usually reads little of it.
class HostImage : public CircleImage {
public:
    /// The scene must outlive it.
    HostImage(Device device, const CircleScene& scene);

    /// Makes the voxels from `begin` to before `end` readable. Any thread may call it.
    void fetch(Index begin, Index end) const;

private:
    Device device_;
    const CircleImage& onDevice_;
    /// Empty where the host has the whole image already.
    std::vector<Buffer> copies_;
    mutable std::vector<std::atomic<bool>> hasPart_;
    mutable std::mutex copying_;
};

} // namespace voxcaliper::kernels::hough
