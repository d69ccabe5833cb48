#pragma once

#include "engine/image.h"

#include <QThread>

#include <list>
#include <map>

class QOffscreenSurface;
class QOpenGLContext;

namespace voxcaliper::ui {

class Texture;

/// Uploads on a thread and in a context of its own, since a large volume would hold the window up
/// for a second. The GUI thread makes and ends it, and it must outlive its textures.
class TextureLoader {
public:
    using Loaded = std::shared_ptr<const Texture>;

    TextureLoader();
    ~TextureLoader();
    TextureLoader(const TextureLoader&) = delete;
    TextureLoader& operator=(const TextureLoader&) = delete;

    /// Waits for the upload. Null where the driver or its memory does not allow one.
    Loaded load(const ChannelPtr& channel, const Size3& size);
    /// What `load` gave, while anyone holds it; otherwise null.
    Loaded find(const ChannelPtr& channel, const Size3& size);

private:
    Loaded loadHere(const ChannelPtr& channel, const Size3& size);
    void keepSpare(std::shared_ptr<Texture> texture);

    QThread thread_;
    std::unique_ptr<QOffscreenSurface> surface_;
    std::unique_ptr<QOpenGLContext> context_;
    std::mutex mutex_;
    std::map<std::pair<const Channel*, Size3>, std::weak_ptr<const Texture>> loaded_;

    // Only its own thread touches these.
    bool isCurrent_ = false;
    /// Lately released, for the next slider move to refill.
    std::list<std::shared_ptr<Texture>> spares_;
};

} // namespace voxcaliper::ui
