#include "ui/views/texture_store.h"

#include "kernels/runtime/error.h"
#include "kernels/runtime/gl_interop.h"
#include "ui/colour_maps.h"

#include <QOffscreenSurface>
#include <QOpenGLContext>
#include <QOpenGLExtraFunctions>

#include <fmt/format.h>

namespace voxcaliper::ui {

namespace {

QOpenGLExtraFunctions& gl() {
    return *QOpenGLContext::currentContext()->extraFunctions();
}

unsigned makeTexture(GLenum target) {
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

} // namespace

/// One channel's texture, which is refilled for as long as its size and type stay.
class TextureStore::Texture {
public:
    Texture(const Size3& size, PixelType type)
        : size_(size), type_(type), target_(size[2] > 1 ? GL_TEXTURE_3D : GL_TEXTURE_2D),
          name_(makeTexture(target_)) {
        const GLint format = type == PixelType::UInt8 ? GL_R8 : GL_R32F;
        if (target_ == GL_TEXTURE_3D) {
            gl().glTexImage3D(target_, 0, format, side(0), side(1), side(2), 0, GL_RED, glType(),
                              nullptr);
        } else {
            gl().glTexImage2D(target_, 0, format, side(0), side(1), 0, GL_RED, glType(), nullptr);
        }
        isAllocated_ = gl().glGetError() == GL_NO_ERROR;
    }
    ~Texture() {
        link_.reset();
        gl().glDeleteTextures(1, &name_);
    }
    Texture(const Texture&) = delete;
    Texture& operator=(const Texture&) = delete;

    unsigned name() const { return name_; }
    bool isAllocated() const { return isAllocated_; }
    bool isFilled() const { return content_ != nullptr; }
    bool suits(const Size3& size, PixelType type) const { return size == size_ && type == type_; }

    /// Throws Error where interop fails. Leaves the old content where the voxels are out of reach.
    void fill(const ChannelPtr& channel, const std::optional<Device>& interop) {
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
            upload(host.data());
        } else {
            return;
        }
        content_ = channel;
    }

private:
    int side(int axis) const { return static_cast<int>(size_.at(axis)); }
    GLenum glType() const { return type_ == PixelType::UInt8 ? GL_UNSIGNED_BYTE : GL_FLOAT; }

    void upload(const void* voxels) const {
        gl().glBindTexture(target_, name_);
        gl().glPixelStorei(GL_UNPACK_ALIGNMENT, 1);
        if (target_ == GL_TEXTURE_3D) {
            gl().glTexSubImage3D(target_, 0, 0, 0, 0, side(0), side(1), side(2), GL_RED, glType(),
                                 voxels);
        } else {
            gl().glTexSubImage2D(target_, 0, 0, 0, side(0), side(1), GL_RED, glType(), voxels);
        }
    }

    Size3 size_;
    PixelType type_;
    GLenum target_;
    unsigned name_;
    bool isAllocated_ = false;
    std::optional<TextureLink> link_;
    ChannelPtr content_;
};

float colourRowOf(const std::string& colourMap, const std::string& volumePreset) {
    const auto maps = std::ssize(colourMaps());
    const auto row = (&volumePresetNamed(volumePreset) - volumePresets().data()) * maps +
                     (&colourMapNamed(colourMap) - colourMaps().data());
    return (static_cast<float>(row) + 0.5F) /
           static_cast<float>(maps * std::ssize(volumePresets()));
}

TextureStore::TextureStore()
    : surface_(std::make_unique<QOffscreenSurface>()),
      context_(std::make_unique<QOpenGLContext>()) {
    surface_->create();
    context_->setShareContext(QOpenGLContext::globalShareContext());
    if (!context_->create() || context_->format().version() < std::pair(3, 2) ||
        !context_->makeCurrent(surface_.get())) {
        throw Error("The window needs OpenGL 3.2, which this display does not offer.");
    }
    gl().glGetIntegerv(GL_MAX_TEXTURE_SIZE, &longestImageAxis_);
    gl().glGetIntegerv(GL_MAX_3D_TEXTURE_SIZE, &longestVolumeAxis_);
    const QByteArrayView renderer(gl().glGetString(GL_RENDERER));
    isSoftware_ = renderer.contains("llvmpipe") || renderer.contains("softpipe");
    makeColourRows();
    labelColours_ = makeTexture(GL_TEXTURE_2D);
    fillLabelColours({});
}

TextureStore::~TextureStore() {
    makeCurrent();
    textures_.clear();
    gl().glDeleteTextures(1, &colourRows_);
    gl().glDeleteTextures(1, &labelColours_);
    context_->doneCurrent();
}

void TextureStore::makeCurrent() {
    context_->makeCurrent(surface_.get());
}

void TextureStore::makeColourRows() {
    constexpr int columns = 256;
    std::vector<std::array<float, 4>> texels;
    for (const VolumePreset& preset : volumePresets()) {
        for (const ColourMap& map : colourMaps()) {
            for (int column = 0; column < columns; ++column) {
                const double share = column / (columns - 1.0);
                const QColor colour =
                    (preset.colours.stops.empty() ? map : preset.colours).at(share);
                texels.push_back({colour.redF(), colour.greenF(), colour.blueF(),
                                  static_cast<float>(preset.opacityAt(share))});
            }
        }
    }
    colourRows_ = makeTexture(GL_TEXTURE_2D);
    gl().glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA16, columns,
                      static_cast<int>(texels.size()) / columns, 0, GL_RGBA, GL_FLOAT,
                      texels.data());
    gl().glFinish();
}

void TextureStore::fillLabelColours(const std::vector<Layer>& layers) {
    std::vector<std::array<float, 3>> texels;
    const auto addRow = [&](const Segmentation& own) {
        const auto set = [&, first = texels.size()](int label, const Rgb& colour) {
            std::ranges::copy(colour, texels[first + (label - 1) % labelColourCount].begin());
        };
        texels.resize(texels.size() + labelColourCount);
        for (int label = 1; label <= labelColourCount; ++label) {
            set(label, labelColour(label));
        }
        for (const Segment& segment : own.segments) {
            set(segment.label, segment.colour);
        }
    };
    addRow({});
    labelRows_.clear();
    for (const Layer& layer : layers) {
        if (layer.image.segmentation) {
            labelRows_[layer.ref] = static_cast<int>(texels.size()) / labelColourCount;
            addRow(*layer.image.segmentation);
        }
    }
    gl().glBindTexture(GL_TEXTURE_2D, labelColours_);
    gl().glTexImage2D(GL_TEXTURE_2D, 0, GL_RGB32F, labelColourCount,
                      static_cast<int>(texels.size()) / labelColourCount, 0, GL_RGB, GL_FLOAT,
                      texels.data());
}

int TextureStore::labelRowOf(const Ref& ref) const {
    return labelRows_.contains(ref) ? labelRows_.at(ref) : 0;
}

std::optional<int> TextureStore::card() {
    makeCurrent();
    return cardOfCurrentGlContext();
}

DisplayTarget TextureStore::target() const {
    return {usesInterop(), longestImageAxis_, longestVolumeAxis_};
}

std::vector<std::string> TextureStore::show(const std::vector<Layer>& layers) {
    makeCurrent();
    std::erase_if(textures_, [&](const auto& entry) {
        return std::ranges::count(layers, entry.first, &Layer::ref) == 0;
    });
    if (!labelRows_.empty() || std::ranges::any_of(layers, [](const Layer& layer) {
            return layer.image.segmentation != nullptr;
        })) {
        fillLabelColours(layers);
    }
    std::vector<std::string> notices;
    for (const Layer& layer : layers) {
        auto& textures = textures_[layer.ref];
        textures.resize(layer.texels.size());
        for (std::size_t i = 0; i < textures.size(); ++i) {
            const PixelType type = layer.texels[i]->type();
            if (!textures[i] || !textures[i]->suits(layer.texelSize, type)) {
                textures[i].reset(); // Frees its memory first.
                textures[i] = std::make_unique<Texture>(layer.texelSize, type);
            }
            if (!textures[i]->isAllocated()) {
                notices.push_back(fmt::format("OpenGL has no room to show {}.", layer.name));
                textures.clear();
                break;
            }
            try {
                textures[i]->fill(layer.texels[i], interop_);
            } catch (const Error& error) {
                interop_.reset();
                notices.push_back(fmt::format("{} Results are uploaded instead.", error.what()));
            }
        }
    }
    gl().glFinish(); // The views' contexts see only finished work.
    return notices;
}

std::vector<unsigned> TextureStore::texturesOf(const Ref& ref) const {
    std::vector<unsigned> names;
    for (const auto& texture : textures_.at(ref)) {
        if (!texture->isFilled()) {
            return {};
        }
        names.push_back(texture->name());
    }
    return names;
}

} // namespace voxcaliper::ui
