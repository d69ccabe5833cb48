#include "ui/views/backdrop.h"

#include "ui/views/texture_store.h"

#include <vtk_glad.h>

#include <ranges>

namespace voxcaliper::ui {

Backdrop::Pass Backdrop::passOf(const Sitting& sitting, const std::array<Vec3, 3>& frame,
                                const SceneLayer& scan) {
    const Shot& shot = *sitting.shot;
    Pass pass{.frame = frame,
              .pixels = shot.pixels,
              .pixelRatio = shot.pixelRatio,
              .background = shot.background,
              .scans = shot.scans,
              .viewing = sitting.subject->viewing,
              .geometry = scan.geometry,
              .style = scan.style,
              .window = {scan.window.low, scan.window.high},
              .isSecondScan = scan.isSecondScan};
    if (scan.wholeChannels.empty() && sitting.textures->texturesOf(scan.ref).empty()) {
        return pass;
    }
    for (const ChannelPtr& channel : scan.wholeChannels.empty()
                                         ? sitting.subject->preview->findLayer(scan.ref)->texels
                                         : scan.wholeChannels) {
        pass.channels.push_back({channel});
    }
    return pass;
}

void Backdrop::draw(const Sitting& sitting, const std::array<Vec3, 3>& frame,
                    const std::vector<SceneLayer>& layers,
                    const std::function<void(const SceneLayer&)>& drawLayer) {
    std::vector<Pass> passes;
    for (const SceneLayer& scan : layers | std::views::take_while(&SceneLayer::isScan)) {
        passes.push_back(passOf(sitting, frame, scan));
    }
    const auto unchanged =
        static_cast<std::size_t>(std::ranges::mismatch(passes, last_).in1 - passes.begin());
    last_ = std::move(passes);
    if (kept_ > unchanged) {
        kept_ = 0;
    } else if (kept_ > 0) {
        copy(sitting.shot->pixels, false);
    }
    for (std::size_t layer = kept_; layer < layers.size(); ++layer) {
        drawLayer(layers[layer]);
        if (layer + 1 == unchanged) {
            copy(sitting.shot->pixels, true);
            kept_ = unchanged;
        }
    }
}

void Backdrop::copy(const QSize& pixels, bool isSaving) {
    int drawn = 0;
    int read = 0;
    glGetIntegerv(GL_DRAW_FRAMEBUFFER_BINDING, &drawn);
    glGetIntegerv(GL_READ_FRAMEBUFFER_BINDING, &read);
    if (isSaving) {
        release();
        glGenFramebuffers(1, &framebuffer_);
        glGenRenderbuffers(1, &renderbuffer_);
        glBindRenderbuffer(GL_RENDERBUFFER, renderbuffer_);
        glRenderbufferStorage(GL_RENDERBUFFER, GL_RGBA8, pixels.width(), pixels.height());
        glBindFramebuffer(GL_DRAW_FRAMEBUFFER, framebuffer_);
        glFramebufferRenderbuffer(GL_DRAW_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER,
                                  renderbuffer_);
    }
    glBindFramebuffer(GL_READ_FRAMEBUFFER, isSaving ? drawn : framebuffer_);
    glBlitFramebuffer(0, 0, pixels.width(), pixels.height(), 0, 0, pixels.width(), pixels.height(),
                      GL_COLOR_BUFFER_BIT, GL_NEAREST);
    glBindFramebuffer(GL_DRAW_FRAMEBUFFER, drawn);
    glBindFramebuffer(GL_READ_FRAMEBUFFER, read);
}

void Backdrop::release() {
    kept_ = 0;
    if (framebuffer_ != 0) {
        glDeleteFramebuffers(1, &framebuffer_);
        glDeleteRenderbuffers(1, &renderbuffer_);
        framebuffer_ = 0;
    }
}

} // namespace voxcaliper::ui
