#pragma once

#include "engine/display/patch.h"

#include <map>

namespace voxcaliper::ui {

/// One view's textures of what it shows of images that no texture holds whole. Its context must be
/// current.
class PatchTextures {
public:
    /// Filled anew only when the patch has changed. The channel must have a copy on the host, or be
    /// in chunks.
    unsigned of(const ChannelPtr& channel, const Size3& size, const Patch& patch);
    /// Deletes those that have not been asked for since the last call.
    void dropUnused();
    void clear();

private:
    struct Entry {
        Patch patch;
        unsigned name = 0;
        bool isUsed = false;
    };

    /// Weak, or a hidden view would keep a closed image in memory.
    std::map<std::weak_ptr<const Channel>, Entry, std::owner_less<>> entries_;
};

} // namespace voxcaliper::ui
