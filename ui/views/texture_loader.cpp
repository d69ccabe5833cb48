#include "ui/views/texture_loader.h"

#include "ui/views/texture.h"

#include <QOffscreenSurface>
#include <QOpenGLContext>
#include <QOpenGLExtraFunctions>
#include <QTimer>

namespace voxcaliper::ui {

TextureLoader::TextureLoader()
    : surface_(std::make_unique<QOffscreenSurface>()),
      context_(std::make_unique<QOpenGLContext>()) {
    surface_->create();
    context_->setShareContext(QOpenGLContext::globalShareContext());
    const bool isUsable = QOpenGLContext::supportsThreadedOpenGL() && context_->create();
    context_->moveToThread(&thread_);
    thread_.start();
    QMetaObject::invokeMethod(context_.get(), [this, isUsable] {
        isCurrent_ = isUsable && context_->makeCurrent(surface_.get());
    });
}

TextureLoader::~TextureLoader() {
    const auto leave = [this] {
        spares_.clear();
        context_->doneCurrent();
        context_->moveToThread(thread_.thread());
    };
    QMetaObject::invokeMethod(context_.get(), leave, Qt::BlockingQueuedConnection);
    thread_.quit();
    thread_.wait();
}

TextureLoader::Loaded TextureLoader::find(const ChannelPtr& channel, const Size3& size) {
    const std::scoped_lock lock(mutex_);
    const auto found = loaded_.find({channel.get(), size});
    return found == loaded_.end() ? nullptr : found->second.lock();
}

TextureLoader::Loaded TextureLoader::load(const ChannelPtr& channel, const Size3& size) {
    Loaded texture = find(channel, size);
    if (!texture) {
        QMetaObject::invokeMethod(
            context_.get(), [&] { texture = loadHere(channel, size); },
            Qt::BlockingQueuedConnection);
        const std::scoped_lock lock(mutex_);
        std::erase_if(loaded_, [](const auto& entry) { return entry.second.expired(); });
        loaded_[{channel.get(), size}] = texture;
    }
    return texture;
}

TextureLoader::Loaded TextureLoader::loadHere(const ChannelPtr& channel, const Size3& size) {
    if (!isCurrent_ || !channel->onHost()) {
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
    gl().glFinish(); // The views' contexts see only finished work.
    return {
        texture.get(), [this, texture](const Texture*) mutable {
            QMetaObject::invokeMethod(
                context_.get(),
                [this, released = std::move(texture)]() mutable { keepSpare(std::move(released)); },
                Qt::QueuedConnection);
        }};
}

void TextureLoader::keepSpare(std::shared_ptr<Texture> texture) {
    constexpr std::chrono::seconds patience(1);
    texture->forgetContent();
    QTimer::singleShot(patience, context_.get(), [this, unwanted = std::weak_ptr(texture)] {
        spares_.remove(unwanted.lock());
    });
    spares_.push_back(std::move(texture));
}

} // namespace voxcaliper::ui
