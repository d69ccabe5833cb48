#include "ui/views/texture_loader.h"

#include "ui/views/texture.h"

#include <QOpenGLExtraFunctions>

namespace voxcaliper::ui {

TextureLoader::~TextureLoader() {
    thread_.run([this] { spares_.clear(); });
}

TextureLoader::Loaded TextureLoader::find(const ChannelPtr& channel, const Size3& size) {
    const std::scoped_lock lock(mutex_);
    const auto found = loaded_.find({channel.get(), size});
    return found == loaded_.end() ? nullptr : found->second.lock();
}

TextureLoader::Loaded TextureLoader::load(const ChannelPtr& channel, const Size3& size) {
    Loaded texture = find(channel, size);
    if (!texture && thread_.isSeparate()) {
        thread_.run([&] { texture = loadHere(channel, size); });
        const std::scoped_lock lock(mutex_);
        std::erase_if(loaded_, [](const auto& entry) { return entry.second.expired(); });
        loaded_[{channel.get(), size}] = texture;
    }
    return texture;
}

TextureLoader::Loaded TextureLoader::loadHere(const ChannelPtr& channel, const Size3& size) {
    if (!channel->onHost()) {
        return nullptr;
    }
    const auto spare = std::ranges::find_if(
        spares_, [&](const auto& texture) { return texture->suits(size, channel->type()); });
    std::shared_ptr<Texture> texture;
    if (spare != spares_.end()) {
        texture = *spare;
        spares_.erase(spare);
    } else {
        spares_.clear();
        texture = std::make_shared<Texture>(size, channel->type());
    }
    if (!texture->isAllocated()) {
        return nullptr;
    }
    texture->fill(channel, std::nullopt);
    gl().glFinish(); // The views' context sees only finished work.
    return {texture.get(), [this, texture](const Texture*) mutable {
                thread_.post([this, released = std::move(texture)]() mutable {
                    keepSpare(std::move(released));
                });
            }};
}

void TextureLoader::keepSpare(std::shared_ptr<Texture> texture) {
    constexpr std::chrono::seconds patience(1);
    texture->forgetContent();
    thread_.postAfter(
        patience, [this, unwanted = std::weak_ptr(texture)] { spares_.remove(unwanted.lock()); });
    spares_.push_back(std::move(texture));
}

} // namespace voxcaliper::ui
