#pragma once

#include "kernels/runtime/device.h"

#include <optional>

struct cudaGraphicsResource;

namespace voxcaliper {

/// The CUDA ordinal of the card that draws the current OpenGL context, if a CUDA card does.
std::optional<int> cardOfCurrentGlContext();

/// An OpenGL texture that CUDA can fill. Every member, the destructor included, needs the
/// texture's context current, and the link must go before the texture does.
class TextureLink {
public:
    /// Throws Error where the driver does not let CUDA and OpenGL share memory.
    TextureLink(Device device, unsigned texture, unsigned target);
    ~TextureLink();
    TextureLink(const TextureLink&) = delete;
    TextureLink& operator=(const TextureLink&) = delete;

    /// Copies finished voxels of the texture's size and format within the card, and waits for it.
    void fill(const Buffer& voxels, const Size3& size);

private:
    Device device_;
    cudaGraphicsResource* resource_ = nullptr;
};

/// Likewise for a buffer object, whose storage must stay as it is while the link lasts.
class BufferLink {
public:
    BufferLink(Device device, unsigned buffer);
    ~BufferLink();
    BufferLink(const BufferLink&) = delete;
    BufferLink& operator=(const BufferLink&) = delete;

    /// Copies finished bytes, which must fit, to its start within the card, and waits for it.
    void fill(const Buffer& bytes);

private:
    Device device_;
    cudaGraphicsResource* resource_ = nullptr;
};

} // namespace voxcaliper
