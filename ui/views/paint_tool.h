#pragma once

#include "engine/annotations/strokes.h"
#include "ui/views/slice_tool.h"

namespace voxcaliper::ui {

class LabelState;

/// Labelling in the slice views. A gesture is drawn over the picture as it happens, without the
/// engine, and becomes one edit when it ends. Esc gives up a gesture, then the object, then the
/// mode.
class PaintTool : public SliceTool {
    Q_OBJECT

public:
    enum class Mode { Off, Pick, Superpixels, Brush, Eraser, Polygon, Box, Fill };

    PaintTool(Session& session, LabelState& state, Scene& scene, const Views& views,
              QObject* parent);

    void setMode(Mode mode);

    bool eventFilter(QObject* watched, QEvent* event) override;

protected:
    bool isOn() const override { return mode_ != Mode::Off && isReady(); }
    bool takeKey(int key) override;
    bool takeMouse(SliceView& view, const QMouseEvent& event) override;

private:
    /// A vertex, by its ring and its place there.
    using Vertex = std::pair<std::size_t, std::size_t>;

    bool isReady() const;
    /// Returns whether it began a gesture.
    bool press(SliceView& view, const QMouseEvent& event);
    void pressPolygon(const QMouseEvent& event);
    /// Takes hold of a vertex of the selected polygon, or of a new one on its edge.
    bool grabSelected(const QMouseEvent& event);
    std::optional<Vertex> vertexAt(const Polygon& polygon, const QPointF& pixel) const;
    void pick(const Vec3& voxel);
    void drag(const Vec3& voxel);
    void sweepSuperpixels(const Vec3& voxel);
    void cover(const Slices& voxels);
    void release();
    void commit(const QString& label, const Shape& shape, bool isOwnObject = false);
    void finishRing();
    void endGesture();
    void refresh();

    LabelState& state_;
    Painting& painting_;
    Mode mode_ = Mode::Pick;
    bool isDragging_ = false;
    /// Whether the views may still show a stroke or a draft.
    bool showsGesture_ = false;
    bool hasMoved_ = false;
    bool isCommitting_ = false;
    Vec3 last_{};
    QPointF pressedPixel_;
    Slices stroke_;
    Slices locked_;
    std::optional<Vertex> held_;
    /// Whether the draft is the selected object's polygon.
    bool isReshaping_ = false;
};

} // namespace voxcaliper::ui
