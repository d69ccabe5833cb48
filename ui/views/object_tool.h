#pragma once

#include "ui/views/slice_tool.h"

namespace voxcaliper::ui {

class ObjectSelection;

/// What the left button does to objects and regions in the slice views. Esc gives up a gesture, and
/// then the mode.
class ObjectTool : public SliceTool {
    Q_OBJECT

public:
    enum class Mode { Off, Select, Edit, Size, Rectangle, Circle, Polygon };

    ObjectTool(Session& session, ObjectSelection& selection, Scene& scene, const Views& views,
               QObject* parent);

    void setMode(Mode mode);
    void removeSelected();
    /// Of Region statistics; the last one where none is selected.
    void removeSelectedRegion();
    /// Of those that hold the voxel, if one is given.
    void removeLastRegion(const std::optional<Vec3>& voxel = {});

protected:
    bool isOn() const override { return mode_ != Mode::Off; }
    bool takeKey(int key) override;
    bool takeMouse(SliceView& view, const QMouseEvent& event) override;

private:
    enum class Grip { Across, Move, Resize };

    void press(SliceView& view, const QMouseEvent& event);
    void grab(const SliceView& view, const QMouseEvent& event);
    void move(const Vec3& position);
    void release(bool isClick);
    void addCorner(const Vec3& position, bool closes);
    void addRegion(const std::string& action, const std::vector<Vec3>& positions,
                   double radius = 0);
    void place(const Ball& drawn);
    Ball heldOnScene() const;
    void endGesture();
    std::optional<std::size_t> objectAt(const SliceView& view, const QPointF& pixel) const;
    /// Passes `change` the step that takes edits, or says why there is none.
    void edit(const QString& label,
              const std::function<void(Document&, const std::string&)>& change);

    ObjectSelection& selection_;
    Mode mode_ = Mode::Select;
    Grip grip_ = Grip::Across;
    /// As it was when it was grabbed, on the grid of those that it was among.
    Ball held_;
    ObjectsPtr heldAmong_;
    Vec3 pressedAt_{};
    QPointF pressedPixel_;
};

} // namespace voxcaliper::ui
