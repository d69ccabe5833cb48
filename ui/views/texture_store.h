#pragma once

#include "engine/display/preview.h"
#include "ui/views/gl_thread.h"

#include <atomic>

namespace voxcaliper::ui {

class MeshBuffers;
class Texture;
class TextureLoader;

/// The textures that all views share, and the render thread whose context holds them.
class TextureStore {
public:
    /// Throws Error where OpenGL 3.2 is not to be had.
    TextureStore();
    ~TextureStore();
    TextureStore(const TextureStore&) = delete;
    TextureStore& operator=(const TextureStore&) = delete;

    GlThread& renderThread() { return thread_; }
    bool isSoftware() const { return isSoftware_; }
    /// The renderer, its version and its limits.
    const std::string& details() const { return details_; }
    /// The CUDA ordinal of the card that draws, if a CUDA card does.
    std::optional<int> card();
    /// From now on, voxels on the card go straight into their textures. Call before any `show`.
    void shareWith(const Device& device);
    void stopSharing() { usesInterop_ = false; }
    bool usesInterop() const { return usesInterop_; }
    DisplayTarget target() const;

    /// Uploads the layers, which `show` then need not while the result is held.
    std::shared_ptr<void> preload(const std::vector<Layer>& layers) const;

    // The rest is for the render thread.

    /// Brings the textures up to date, and returns a notice for each thing that went wrong.
    /// Where interop fails it is given up, and `target` changes. Null frees them.
    std::vector<std::string> show(const std::shared_ptr<const Preview>& preview);
    /// One for each channel; empty for a layer that has none yet.
    std::vector<unsigned> texturesOf(const Ref& ref) const;
    /// Null for a layer that has none.
    const MeshBuffers* meshOf(const Ref& ref) const;

private:
    /// One of the two holds the channel.
    struct Slot {
        std::unique_ptr<Texture> own;
        std::shared_ptr<const Texture> loaded;
    };

    void prepare();
    std::vector<std::string> fill(const std::vector<Layer>& layers);
    /// Gives interop up where `fill` fails.
    void share(const std::function<void(const std::optional<Device>&)>& fill,
               std::vector<std::string>& notices);

    GlThread thread_;
    Device card_;
    std::atomic<bool> usesInterop_ = false;
    std::weak_ptr<const Preview> shown_;
    std::unique_ptr<TextureLoader> loader_;
    std::map<Ref, std::vector<Slot>> textures_;
    std::map<Ref, std::unique_ptr<MeshBuffers>> meshes_;
    int longestImageAxis_ = 0;
    int longestVolumeAxis_ = 0;
    bool isSoftware_ = false;
    std::string details_;
};

} // namespace voxcaliper::ui
