#include "ui/views/texture.h"

#include <QOpenGLContext>
#include <QOpenGLExtraFunctions>

namespace voxcaliper::ui {

QOpenGLExtraFunctions& gl() {
    return *QOpenGLContext::currentContext()->extraFunctions();
}

unsigned makeTexture(unsigned target) {
    unsigned name = 0;
    gl().glGenTextures(1, &name);
    gl().glBindTexture(target, name);
    for (const GLenum filter : {GL_TEXTURE_MIN_FILTER, GL_TEXTURE_MAG_FILTER}) {
        gl().glTexParameteri(target, filter, GL_LINEAR);
    }
    for (const GLenum wrap : {GL_TEXTURE_WRAP_S, GL_TEXTURE_WRAP_T, GL_TEXTURE_WRAP_R}) {
        gl().glTexParameteri(target, wrap, GL_CLAMP_TO_EDGE);
    }
    return name;
}

Texture::Texture(const Size3& size, PixelType type)
    : size_(size), type_(type), target_(size[2] > 1 ? GL_TEXTURE_3D : GL_TEXTURE_2D),
      name_(makeTexture(target_)) {
    while (gl().glGetError() != GL_NO_ERROR) {
        // Those of earlier calls are not this texture's.
    }
    const GLint format = type == PixelType::UInt8 ? GL_R8 : GL_R32F;
    if (target_ == GL_TEXTURE_3D) {
        gl().glTexImage3D(target_, 0, format, side(0), side(1), side(2), 0, GL_RED, glType(),
                          nullptr);
    } else {
        gl().glTexImage2D(target_, 0, format, side(0), side(1), 0, GL_RED, glType(), nullptr);
    }
    isAllocated_ = gl().glGetError() == GL_NO_ERROR;
}

Texture::~Texture() {
    link_.reset();
    gl().glDeleteTextures(1, &name_);
}

unsigned Texture::glType() const {
    return type_ == PixelType::UInt8 ? GL_UNSIGNED_BYTE : GL_FLOAT;
}

void Texture::fill(const ChannelPtr& channel, const std::optional<Device>& interop) {
    if (channel == content_) {
        return;
    }
    if (const Buffer card = channel->onCard(); interop && card) {
        if (!link_) {
            link_.emplace(*interop, name_, target_);
        }
        link_->fill(card, size_);
    } else if (const Buffer host = channel->onHost()) {
        link_.reset();
        upload(host.data<std::byte>());
    } else {
        return;
    }
    content_ = channel;
}

// In slabs, because a driver may keep the other contexts from drawing during each call.
void Texture::upload(const std::byte* voxels) const {
    constexpr Index slabBytes = Index{8} << 20;
    const int layers = side(target_ == GL_TEXTURE_3D ? 2 : 1);
    const Index layerBytes = voxelCount(size_) / layers * bytesPerPixel(type_);
    const auto step = static_cast<int>(divideRoundingUp(slabBytes, layerBytes));
    gl().glBindTexture(target_, name_);
    gl().glPixelStorei(GL_UNPACK_ALIGNMENT, 1);
    for (int first = 0; first < layers; first += step) {
        const int count = std::min(step, layers - first);
        const std::byte* slab = voxels + first * layerBytes;
        if (target_ == GL_TEXTURE_3D) {
            gl().glTexSubImage3D(target_, 0, 0, 0, first, side(0), side(1), count, GL_RED, glType(),
                                 slab);
        } else {
            gl().glTexSubImage2D(target_, 0, 0, first, side(0), count, GL_RED, glType(), slab);
        }
    }
}

} // namespace voxcaliper::ui
