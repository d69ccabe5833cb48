#pragma once

#include "ui/views/scene.h"

#include <QObject>
#include <QPointF>

class QMouseEvent;

namespace voxcaliper::ui {

class ObjectSelection;
class Session;
class SliceView;

/// What the left button does to objects and regions in the slice views. Esc gives up a gesture, and
/// then the mode.
class ObjectTool : public QObject {
    Q_OBJECT

public:
    enum class Mode { Off, Select, Edit, Size, Rectangle, Circle, Polygon };

    ObjectTool(Session& session, ObjectSelection& selection, Scene& scene,
               const std::array<SliceView*, 3>& views, QObject* parent);

    void setMode(Mode mode);
    void removeSelected();
    /// Of Region statistics; the last one where none is selected.
    void removeSelectedRegion();
    /// Of those that hold the voxel, if one is given.
    void removeLastRegion(const std::optional<Vec3>& voxel = {});

    bool eventFilter(QObject* watched, QEvent* event) override;

signals:
    /// The user is done with the mode.
    void finished();

private:
    enum class Grip { Across, Move, Resize };

    bool takeKey(int key);
    bool takeMouse(SliceView& view, const QMouseEvent& event);
    void press(SliceView& view, const QMouseEvent& event);
    void grab(const SliceView& view, const QMouseEvent& event);
    void move(const Vec3& position);
    void release(bool isClick);
    void addCorner(const Vec3& position, bool closes);
    void addRegion(const std::string& action, const std::vector<Vec3>& positions,
                   double radius = 0);
    void place(const Ball& ball);
    void endGesture();
    std::optional<std::size_t> objectAt(const SliceView& view, const QPointF& pixel) const;
    /// Passes `change` the step that takes edits, or says why there is none.
    void edit(const QString& label,
              const std::function<void(Document&, const std::string&)>& change);

    Session& session_;
    ObjectSelection& selection_;
    Scene& scene_;
    Mode mode_ = Mode::Select;
    Grip grip_ = Grip::Across;
    /// As it was when it was grabbed.
    Ball held_;
    ObjectsPtr heldAmong_;
    Vec3 pressedAt_{};
    QPointF pressedPixel_;
};

} // namespace voxcaliper::ui
