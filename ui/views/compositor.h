#pragma once

#include "ui/views/scene.h"
#include "ui/views/shot.h"

#include <QImage>
#include <QOpenGLTextureBlitter>

#include <map>

class QOpenGLTexture;

namespace voxcaliper::ui {

class Picture;
class TextureStore;

/// A visible view's part of a frame.
struct Pane {
    qsizetype view;
    /// From the bottom left.
    QRect pixels;
    /// Nothing where its last picture still holds.
    std::optional<Shot> shot;
};

/// Puts a frame together on the current surface. For the render thread only.
class Compositor {
public:
    /// The textures must outlive it.
    explicit Compositor(const TextureStore& textures);
    ~Compositor();
    Compositor(const Compositor&) = delete;
    Compositor& operator=(const Compositor&) = delete;

    /// Starts the frame. The card may still be drawing when this returns.
    void drawPanes(const Subject& subject, const std::vector<Pane>& panes);
    /// Finishes it, under a premultiplied ARGB image of the surface's size.
    void cover(const QImage& annotations);
    /// This takes the place of the view's last picture.
    QImage capture(const Subject& subject, qsizetype view, const Shot& shot);

private:
    Picture& pictureOf(qsizetype view);
    void upload(const QImage& annotations);

    const TextureStore& textures_;
    std::map<qsizetype, std::unique_ptr<Picture>> pictures_;
    std::unique_ptr<QOpenGLTexture> annotations_;
    /// What that texture holds.
    QImage uploaded_;
    QOpenGLTextureBlitter blitter_;
};

} // namespace voxcaliper::ui
