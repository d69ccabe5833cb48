#include "kernels/runtime/gl_interop.h"

#include "kernels/runtime/cuda_context.h"

#include <cuda_gl_interop.h>

namespace voxcaliper {

namespace {

constexpr const char* activity = "sharing a result with OpenGL";

cudaError_t copyToMapped(cudaGraphicsResource* resource, const Buffer& voxels, const Size3& size) {
    cudaMemcpy3DParms copy{};
    // The array may move between mappings.
    const cudaError_t status =
        cudaGraphicsSubResourceGetMappedArray(&copy.dstArray, resource, 0, 0);
    if (status != cudaSuccess) {
        return status;
    }
    const auto width = static_cast<std::size_t>(size[0]);
    const auto height = static_cast<std::size_t>(size[1]);
    const auto rowBytes = static_cast<std::size_t>(voxels.bytes() / (size[1] * size[2]));
    copy.srcPtr = {voxels.data(), rowBytes, width, height};
    copy.extent = {width, height, static_cast<std::size_t>(size[2])};
    copy.kind = cudaMemcpyDeviceToDevice;
    return cudaMemcpy3DAsync(&copy, cudaStreamPerThread);
}

void whileMapped(const Device& device, cudaGraphicsResource* resource,
                 const std::function<cudaError_t()>& copy) {
    // This thread's own stream, so that the display never queues behind the engine.
    device.cudaContext().bindThread();
    checkCuda(cudaGraphicsMapResources(1, &resource, cudaStreamPerThread), activity);
    const cudaError_t copied = copy();
    const cudaError_t unmapped = cudaGraphicsUnmapResources(1, &resource, cudaStreamPerThread);
    checkCuda(copied, activity);
    checkCuda(unmapped, activity);
    checkCuda(cudaStreamSynchronize(cudaStreamPerThread), activity);
}

} // namespace

std::optional<int> cardOfCurrentGlContext() {
    unsigned count = 0;
    int ordinal = 0;
    if (cudaGLGetDevices(&count, &ordinal, 1, cudaGLDeviceListAll) != cudaSuccess || count == 0) {
        cudaGetLastError();
        return std::nullopt;
    }
    return ordinal;
}

TextureLink::TextureLink(Device device, unsigned texture, unsigned target)
    : device_(std::move(device)) {
    device_.cudaContext().bindThread();
    checkCuda(cudaGraphicsGLRegisterImage(&resource_, texture, target,
                                          cudaGraphicsRegisterFlagsWriteDiscard),
              activity);
}

TextureLink::~TextureLink() {
    cudaGraphicsUnregisterResource(resource_);
}

void TextureLink::fill(const Buffer& voxels, const Size3& size) {
    whileMapped(device_, resource_, [&] { return copyToMapped(resource_, voxels, size); });
}

BufferLink::BufferLink(Device device, unsigned buffer) : device_(std::move(device)) {
    device_.cudaContext().bindThread();
    checkCuda(
        cudaGraphicsGLRegisterBuffer(&resource_, buffer, cudaGraphicsRegisterFlagsWriteDiscard),
        activity);
}

BufferLink::~BufferLink() {
    cudaGraphicsUnregisterResource(resource_);
}

void BufferLink::fill(const Buffer& bytes) {
    whileMapped(device_, resource_, [&] {
        void* target = nullptr;
        std::size_t room = 0;
        const cudaError_t status = cudaGraphicsResourceGetMappedPointer(&target, &room, resource_);
        return status != cudaSuccess
                   ? status
                   : cudaMemcpyAsync(target, bytes.data(), bytes.bytes(), cudaMemcpyDeviceToDevice,
                                     cudaStreamPerThread);
    });
}

} // namespace voxcaliper
