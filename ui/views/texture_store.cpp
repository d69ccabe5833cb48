#include "ui/views/texture_store.h"

#include "kernels/runtime/error.h"
#include "ui/views/mesh_buffers.h"
#include "ui/views/texture.h"
#include "ui/views/texture_loader.h"

#include <QOpenGLExtraFunctions>

#include <fmt/format.h>

namespace voxcaliper::ui {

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
}

TextureStore::~TextureStore() {
    thread_.run([this] {
        textures_.clear();
        meshes_.clear();
    });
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
    // Larger surfaces would hold a drag up, and their voxels are no larger than pixels.
    const Index mostVertices = isShared ? 6'000'000 : 2'500'000;
    return {isShared, longestImageAxis_, longestVolumeAxis_,
            std::min<Index>(mostTexels, std::numeric_limits<int>::max()), mostVertices};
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
    std::erase_if(meshes_, [&](const auto& entry) {
        const auto layer = std::ranges::find(layers, entry.first, &Layer::ref);
        return layer == layers.end() || !layer->mesh;
    });
    std::vector<std::string> notices;
    for (const Layer& layer : layers) {
        if (const std::optional<LayerMesh>& mesh = layer.mesh) {
            std::unique_ptr<MeshBuffers>& buffers = meshes_[layer.ref];
            buffers = buffers ? std::move(buffers) : std::make_unique<MeshBuffers>();
            share(std::bind_front(&MeshBuffers::fill, buffers.get(), *mesh), notices);
        }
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
            share(std::bind_front(&Texture::fill, own.get(), layer.texels[i]), notices);
        }
    }
    return notices;
}

void TextureStore::share(const std::function<void(const std::optional<Device>&)>& fill,
                         std::vector<std::string>& notices) {
    try {
        fill(usesInterop() ? std::optional(card_) : std::nullopt);
    } catch (const Error& error) {
        stopSharing();
        notices.push_back(fmt::format(
            "{} Results are uploaded through main memory instead, which is slower.", error.what()));
    }
}

const MeshBuffers* TextureStore::meshOf(const Ref& ref) const {
    const auto found = meshes_.find(ref);
    return found != meshes_.end() && found->second->triangleCount() > 0 ? found->second.get()
                                                                        : nullptr;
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
