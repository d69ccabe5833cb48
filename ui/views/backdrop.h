#pragma once

#include "ui/views/drawing.h"

namespace voxcaliper::ui {

/// Keeps a slice's picture of its lowest scans, so that software OpenGL need not draw them again
/// while only the layers above them change.
class Backdrop {
public:
    /// Draws the layers, bottom first, into the bound framebuffer, and calls `drawLayer` for those
    /// that it has no picture of. `frame` is the middle of the slice, and the vectors to its edges.
    void draw(const Sitting& sitting, const std::array<Vec3, 3>& frame,
              const std::vector<SceneLayer>& layers,
              const std::function<void(const SceneLayer&)>& drawLayer);
    void release();

private:
    /// All that a scan's picture depends on.
    struct Pass {
        std::array<Vec3, 3> frame;
        QSize pixels;
        double pixelRatio;
        Rgb background;
        Scans scans;
        Viewing viewing;
        Geometry geometry;
        LayerStyle style;
        std::array<double, 2> window;
        bool isSecondScan;
        /// They tell one image from another without keeping it in memory.
        struct Identity {
            std::weak_ptr<const Channel> channel;
            bool operator==(const Identity& other) const {
                return !channel.owner_before(other.channel) && !other.channel.owner_before(channel);
            }
        };
        std::vector<Identity> channels;

        bool operator==(const Pass&) const = default;
    };

    static Pass passOf(const Sitting& sitting, const std::array<Vec3, 3>& frame,
                       const SceneLayer& scan);
    void copy(const QSize& pixels, bool isSaving);

    std::vector<Pass> last_;
    /// How many of those the picture shows.
    std::size_t kept_ = 0;
    unsigned framebuffer_ = 0;
    unsigned renderbuffer_ = 0;
};

} // namespace voxcaliper::ui
