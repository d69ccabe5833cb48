#pragma once

#include "engine/display/preview.h"
#include "ui/views/gl_thread.h"

#include <atomic>

namespace voxcaliper::ui {

class Texture;
class TextureLoader;

/// The row of the colour texture, from 0 to 1, that holds a colour map under a volume preset.
float colourRowOf(const std::string& colourMap, const std::string& volumePreset);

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
    unsigned colourRows() const { return colourRows_; }
    /// Row 0 holds the usual colours, and each layer that brings its own has another.
    unsigned labelColours() const { return labelColours_; }
    int labelRowOf(const Ref& ref) const;

private:
    /// One of the two holds the channel.
    struct Slot {
        std::unique_ptr<Texture> own;
        std::shared_ptr<const Texture> loaded;
    };

    void prepare();
    std::vector<std::string> fill(const std::vector<Layer>& layers);
    void makeColourRows();
    void fillLabelColours(const std::vector<Layer>& layers);

    GlThread thread_;
    Device card_;
    std::atomic<bool> usesInterop_ = false;
    std::weak_ptr<const Preview> shown_;
    std::unique_ptr<TextureLoader> loader_;
    std::map<Ref, std::vector<Slot>> textures_;
    unsigned colourRows_ = 0;
    unsigned labelColours_ = 0;
    std::map<Ref, int> labelRows_;
    int longestImageAxis_ = 0;
    int longestVolumeAxis_ = 0;
    bool isSoftware_ = false;
    std::string details_;
};

} // namespace voxcaliper::ui
