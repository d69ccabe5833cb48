#pragma once

#include "engine/data/image.h"
#include "ui/views/gl_thread.h"

#include <list>
#include <map>

namespace voxcaliper::ui {

class Texture;

/// Uploads on a thread and in a context of its own, since a large volume would hold the views up
/// for a second. The GUI thread makes and ends it, and it must outlive its textures.
class TextureLoader {
public:
    using Loaded = std::shared_ptr<const Texture>;

    TextureLoader() = default;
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

    std::mutex mutex_;
    std::map<std::pair<const Channel*, Size3>, std::weak_ptr<const Texture>> loaded_;
    /// Lately released, for the next slider move to refill. Only its own thread touches them.
    std::list<std::shared_ptr<Texture>> spares_;
    /// Last, so that it stops before what its jobs use is gone.
    GlThread thread_;
};

} // namespace voxcaliper::ui
