#include "ui/views/texture_store.h"

#include "kernels/runtime/error.h"
#include "ui/views/texture.h"
#include "ui/views/texture_loader.h"
#include "ui/views/volume_presets.h"

#include <QOpenGLExtraFunctions>

#include <fmt/format.h>

namespace voxcaliper::ui {

float colourRowOf(const std::string& colourMap, const std::string& volumePreset) {
    const auto maps = std::ssize(colourMaps());
    const auto row = (&volumePresetNamed(volumePreset) - volumePresets().data()) * maps +
                     (&colourMapNamed(colourMap) - colourMaps().data());
    return (static_cast<float>(row) + 0.5F) /
           static_cast<float>(maps * std::ssize(volumePresets()));
}

TextureStore::TextureStore() {
    if (!thread_.isUsable()) {
        throw Error("The window needs OpenGL 3.2, which this display does not offer. Update the "
                    "graphics driver, or use voxcaliper-cli.");
    }
    thread_.run([this] { prepare(); });
    loader_ = std::make_unique<TextureLoader>();
}

void TextureStore::prepare() {
    gl().glGetIntegerv(GL_MAX_TEXTURE_SIZE, &longestImageAxis_);
    gl().glGetIntegerv(GL_MAX_3D_TEXTURE_SIZE, &longestVolumeAxis_);
    const QByteArrayView renderer(gl().glGetString(GL_RENDERER));
    isSoftware_ = renderer.contains("llvmpipe") || renderer.contains("softpipe");
    details_ = fmt::format("{}; {}; textures up to {} and {} in 3D", renderer.data(),
                           QByteArrayView(gl().glGetString(GL_VERSION)).data(), longestImageAxis_,
                           longestVolumeAxis_);
    makeColourRows();
    labelColours_ = makeTexture(GL_TEXTURE_2D);
    fillLabelColours({});
}

TextureStore::~TextureStore() {
    thread_.run([this] {
        textures_.clear();
        gl().glDeleteTextures(1, &colourRows_);
        gl().glDeleteTextures(1, &labelColours_);
    });
}

void TextureStore::makeColourRows() {
    constexpr int columns = 256;
    std::vector<std::array<float, 4>> texels;
    for (const VolumePreset& preset : volumePresets()) {
        for (const ColourMap& map : colourMaps()) {
            for (int column = 0; column < columns; ++column) {
                const double share = column / (columns - 1.0);
                const auto [red, green, blue] =
                    (preset.colours.stops.empty() ? map : preset.colours).at(share);
                texels.push_back({static_cast<float>(red), static_cast<float>(green),
                                  static_cast<float>(blue),
                                  static_cast<float>(preset.opacityAt(share))});
            }
        }
    }
    colourRows_ = makeTexture(GL_TEXTURE_2D);
    gl().glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA16, columns,
                      static_cast<int>(texels.size()) / columns, 0, GL_RGBA, GL_FLOAT,
                      texels.data());
}

void TextureStore::fillLabelColours(const std::vector<Layer>& layers) {
    std::vector<std::array<float, 3>> texels;
    const auto addRow = [&](const Segmentation& own) {
        const auto set = [&, first = texels.size()](Index label, const Rgb& colour) {
            std::ranges::copy(colour, texels[first + (label - 1) % labelColourCount].begin());
        };
        texels.resize(texels.size() + labelColourCount);
        for (int label = 1; label <= labelColourCount; ++label) {
            set(label, labelColour(label));
        }
        for (const Segment& segment : own.segments) {
            set(segment.label,
                segment.isHidden ? Rgb{-1, 0, 0} : segment.colour); // See isHidden().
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
    std::optional<int> ordinal;
    thread_.run([&] { ordinal = cardOfCurrentGlContext(); });
    return ordinal;
}

void TextureStore::shareWith(const Device& device) {
    card_ = device;
    usesInterop_ = true;
}

DisplayTarget TextureStore::target() const {
    // A layer of floats may take an eighth of the card. Mesa's software textures end at 2 GiB.
    const bool isShared = usesInterop();
    const Index mostTexels = isShared ? card_.memoryBytes() / 32 : Index{3} << 27;
    return {isShared, longestImageAxis_, longestVolumeAxis_,
            std::min<Index>(mostTexels, std::numeric_limits<int>::max())};
}

std::shared_ptr<void> TextureStore::preload(const std::vector<Layer>& layers) const {
    const auto textures = std::make_shared<std::vector<TextureLoader::Loaded>>();
    for (const Layer& layer : layers) {
        for (const ChannelPtr& channel : layer.texels) {
            textures->push_back(loader_->load(channel, layer.texelSize));
        }
    }
    return textures;
}

std::vector<std::string> TextureStore::show(const std::shared_ptr<const Preview>& preview) {
    if (std::exchange(shown_, preview).lock() == preview && preview) {
        return {};
    }
    return preview ? fill(preview->layers) : fill({});
}

std::vector<std::string> TextureStore::fill(const std::vector<Layer>& layers) {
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
        std::vector<Slot>& channels = textures_[layer.ref];
        channels.resize(layer.texels.size());
        for (std::size_t i = 0; i < channels.size(); ++i) {
            auto& [own, loaded] = channels[i];
            loaded = loader_->find(layer.texels[i], layer.texelSize);
            const PixelType type = layer.texels[i]->type();
            if (loaded || (own && !own->suits(layer.texelSize, type))) {
                own.reset();
            }
            if (loaded) {
                continue;
            }
            if (!own) {
                own = std::make_unique<Texture>(layer.texelSize, type);
            }
            if (!own->isAllocated()) {
                notices.push_back(fmt::format(
                    "OpenGL has no room to show {}. Hide other layers to free graphics memory.",
                    layer.name));
                channels.clear();
                break;
            }
            try {
                own->fill(layer.texels[i], usesInterop() ? std::optional(card_) : std::nullopt);
            } catch (const Error& error) {
                stopSharing();
                notices.push_back(fmt::format(
                    "{} Results are uploaded through main memory instead, which is slower.",
                    error.what()));
            }
        }
    }
    return notices;
}

std::vector<unsigned> TextureStore::texturesOf(const Ref& ref) const {
    std::vector<unsigned> names;
    for (const auto& [own, loaded] : textures_.at(ref)) {
        const Texture* texture = loaded ? loaded.get() : own.get();
        if (!texture->isFilled()) {
            return {};
        }
        names.push_back(texture->name());
    }
    return names;
}

} // namespace voxcaliper::ui
