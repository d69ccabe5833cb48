#pragma once

#include "engine/data/image.h"
#include "kernels/runtime/gl_interop.h"

class QOpenGLExtraFunctions;

/// Everything here needs a current context of the views' share group.
namespace voxcaliper::ui {

QOpenGLExtraFunctions& gl();

/// Bound, linear and clamped, with no storage yet.
unsigned makeTexture(unsigned target);

/// One channel's texture, which is refilled for as long as its size and type stay.
class Texture {
public:
    Texture(const Size3& size, PixelType type);
    ~Texture();
    Texture(const Texture&) = delete;
    Texture& operator=(const Texture&) = delete;

    unsigned name() const { return name_; }
    bool isAllocated() const { return isAllocated_; }
    bool isFilled() const { return content_ != nullptr; }
    bool suits(const Size3& size, PixelType type) const { return size == size_ && type == type_; }

    /// Throws Error where interop fails. Leaves the old content where the voxels are out of reach.
    void fill(const ChannelPtr& channel, const std::optional<Device>& interop);
    void forgetContent() { content_.reset(); }

private:
    int side(int axis) const { return static_cast<int>(size_.at(axis)); }
    unsigned glType() const;
    void upload(const std::byte* voxels) const;

    Size3 size_;
    PixelType type_;
    unsigned target_;
    unsigned name_;
    bool isAllocated_ = false;
    std::optional<TextureLink> link_;
    ChannelPtr content_;
};

} // namespace voxcaliper::ui
