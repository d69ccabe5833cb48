#include "ui/views/compositor.h"

#include "ui/views/picture.h"
#include "ui/views/texture.h"

#include <QOpenGLContext>
#include <QOpenGLExtraFunctions>
#include <QOpenGLTexture>

#include <cstring>

namespace voxcaliper::ui {

namespace {

unsigned bindSurface() {
    const unsigned framebuffer = QOpenGLContext::currentContext()->defaultFramebufferObject();
    gl().glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    gl().glDisable(GL_SCISSOR_TEST);
    gl().glClearColor(0, 0, 0, 1);
    return framebuffer;
}

} // namespace

Compositor::Compositor(const TextureStore& textures) : textures_(textures) {
    blitter_.create();
}

Compositor::~Compositor() = default;

Picture& Compositor::pictureOf(qsizetype view) {
    std::unique_ptr<Picture>& picture = pictures_[view];
    if (!picture) {
        picture = std::make_unique<Picture>();
    }
    return *picture;
}

void Compositor::drawPanes(const Subject& subject, const std::vector<Pane>& panes) {
    // The 3D view takes the card longest, so it starts while the others' commands are issued.
    for (const bool isRayCast : {true, false}) {
        for (const Pane& pane : panes) {
            if (pane.shot && pane.shot->isRayCast == isRayCast) {
                pictureOf(pane.view).draw(subject, textures_, *pane.shot);
                gl().glFlush();
            }
        }
    }
    const unsigned framebuffer = bindSurface();
    const GLenum back = GL_BACK_LEFT;
    gl().glDrawBuffers(1, &back);
    gl().glClear(GL_COLOR_BUFFER_BIT);
    for (const Pane& pane : panes) {
        pictureOf(pane.view).copyTo(framebuffer, pane.pixels);
    }
    gl().glFlush();
}

// Most frames of a drag change few rows of them, or none.
void Compositor::upload(const QImage& annotations) {
    const QSize pixels = annotations.size();
    int first = 0;
    int end = pixels.height();
    const auto isSame = [&](int row) {
        return std::memcmp(annotations.constScanLine(row), uploaded_.constScanLine(row),
                           annotations.bytesPerLine()) == 0;
    };
    if (uploaded_.size() != pixels) {
        uploaded_ = QImage(pixels, annotations.format());
        annotations_ = std::make_unique<QOpenGLTexture>(QOpenGLTexture::Target2D);
        annotations_->setSize(pixels.width(), pixels.height());
        annotations_->setFormat(QOpenGLTexture::RGBA8_UNorm);
        annotations_->setMinMagFilters(QOpenGLTexture::Nearest, QOpenGLTexture::Nearest);
        annotations_->allocateStorage();
    } else {
        while (first < end && isSame(first)) {
            ++first;
        }
        while (first < end && isSame(end - 1)) {
            --end;
        }
    }
    if (first < end) {
        const uchar* rows = annotations.constScanLine(first);
        annotations_->setData(0, first, 0, pixels.width(), end - first, 1, QOpenGLTexture::BGRA,
                              QOpenGLTexture::UInt8, rows);
        std::memcpy(uploaded_.scanLine(first), rows, (end - first) * annotations.bytesPerLine());
    }
}

void Compositor::cover(const QImage& annotations) {
    const QSize pixels = annotations.size();
    gl().glActiveTexture(GL_TEXTURE0);
    upload(annotations);
    bindSurface();
    gl().glViewport(0, 0, pixels.width(), pixels.height());
    gl().glDisable(GL_DEPTH_TEST);
    gl().glEnable(GL_BLEND);
    // The result is opaque whatever the pictures' alpha, or the desktop could show through.
    gl().glColorMask(GL_FALSE, GL_FALSE, GL_FALSE, GL_TRUE);
    gl().glClear(GL_COLOR_BUFFER_BIT);
    gl().glColorMask(GL_TRUE, GL_TRUE, GL_TRUE, GL_TRUE);
    gl().glBlendFunc(GL_ONE, GL_ONE_MINUS_SRC_ALPHA);
    blitter_.bind();
    blitter_.blit(annotations_->textureId(), QMatrix4x4(), QOpenGLTextureBlitter::OriginTopLeft);
    blitter_.release();
}

QImage Compositor::capture(const Subject& subject, qsizetype view, const Shot& shot) {
    Picture& picture = pictureOf(view);
    picture.draw(subject, textures_, shot);
    return picture.toImage();
}

} // namespace voxcaliper::ui
