#include "kernels/circles/host_image.h"

#include "kernels/runtime/cuda_context.h"

#include <cstring>

namespace voxcaliper::kernels::hough {

namespace {

constexpr Index voxelsPerPart = Index{1} << 17;

/// Only queued on a GPU.
void copyToHost(const Device& device, void* to, const void* from, Index bytes) {
    if (!device.isCuda()) {
        std::memcpy(to, from, bytes);
        return;
    }
    checkCuda(
        cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToHost, device.cudaContext().stream()),
        "copying from the GPU");
}

} // namespace

HostImage::HostImage(Device device, const CircleScene& scene)
    : CircleImage(scene.onHost.channels.empty() ? scene.image : scene.onHost),
      device_(std::move(device)), onDevice_(scene.image),
      hasPart_(divideRoundingUp(voxelCount(size), voxelsPerPart)) {
    if (scene.onHost.channels.empty()) {
        for (Pixels& channel : channels) {
            copies_.push_back(Device().allocateBytes(channel.count * bytesPerPixel(channel.type)));
            channel.data = copies_.back().data();
        }
    }
}

void HostImage::fetch(Index begin, Index end) const {
    if (copies_.empty()) {
        return;
    }
    for (Index part = begin / voxelsPerPart; part * voxelsPerPart < end; ++part) {
        if (hasPart_[part]) {
            continue;
        }
        const std::scoped_lock lock(copying_);
        if (hasPart_[part]) {
            continue;
        }
        const Index first = part * voxelsPerPart;
        for (std::size_t c = 0; c < copies_.size(); ++c) {
            const auto& [data, type, count] = onDevice_.channels[c];
            const Index offset = first * bytesPerPixel(type);
            copyToHost(device_, copies_[c].data<char>() + offset,
                       static_cast<const char*>(data) + offset,
                       std::min(voxelsPerPart, count - first) * bytesPerPixel(type));
        }
        device_.finish();
        hasPart_[part] = true;
    }
}

} // namespace voxcaliper::kernels::hough
