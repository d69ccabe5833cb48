#pragma once

#include "ui/tasks/labelling/paint_marks.h"
#include "ui/tools/tool.h"

#include <QObject>

namespace voxcaliper::ui {

class LabelState;

/// Labelling in the slice views. A gesture is drawn over the picture as it happens, without the
/// engine, and becomes one edit when it ends. Esc gives up a gesture, and then the object.
class Painter : public QObject {
    Q_OBJECT

public:
    enum class Mode { Off, Pick, Superpixels, Brush, Eraser, Polygon, Box, Fill };

    Painter(const ToolSite& site, LabelState& state);

    void setMode(Mode mode);
    /// These return whether they have used it.
    bool takeKey(int key);
    bool take(const Pointer& given);
    const Painting& painting() const { return painting_; }

private:
    /// A vertex, by its ring and its place there.
    using Vertex = std::pair<std::size_t, std::size_t>;

    bool isReady() const;
    /// Returns whether it began a gesture.
    bool press(const Pointer& pointer);
    void pressPolygon(const Pointer& pointer);
    void aimAtObjectUnder(const Pointer& pointer);
    /// Takes hold of a vertex of the selected polygon, of a new one on its edge, or of all of it.
    bool grabSelected(const Pointer& pointer);
    std::optional<Vertex> vertexAt(const Polygon& polygon, const QPointF& pixel) const;
    void pick(const Vec3& voxel);
    /// Its held vertex, or else all of it.
    void moveDraft(const Vec3& voxel);
    /// Whether it came as an upright box, which it then stays.
    bool isBoxSelected() const;
    void drag(const Vec3& voxel);
    void sweepSuperpixels(const Vec3& voxel);
    void cover(const Slices& voxels);
    void release();
    void commit(const QString& label, const Shape& shape, bool isOwnObject = false);
    void finishRing();
    void endGesture();
    void refresh();

    Session& session_;
    ViewGrid& views_;
    LabelState& state_;
    Painting painting_;
    /// Where the last press was.
    Slice plane_;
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
    bool isMoving_ = false;
};

} // namespace voxcaliper::ui
