#pragma once

#include "ui/views/slice_tool.h"

namespace voxcaliper::ui {

class ObjectSelection;

/// Edits that are one or two places in the slice views: merging, cutting and deleting split
/// objects, and pairs of landmarks. Two places are a drag, or two clicks, which may be in different
/// slices. Esc gives up a gesture, and then the mode.
class PlaceTool : public SliceTool {
    Q_OBJECT

public:
    enum class Mode { Off, Merge, Cut, Erase, Landmark };

    PlaceTool(Session& session, ObjectSelection& selection, Scene& scene, const Views& views,
              QObject* parent);

    /// Landmarks add the step that takes them, if there is none.
    void setMode(Mode mode);
    /// The last pair of landmarks in that mode, and otherwise the selected object.
    void removeOne();

signals:
    void withheldChanged();

protected:
    bool isOn() const override { return mode_ != Mode::Off; }
    bool takeKey(int key) override;
    bool takeMouse(SliceView& view, const QMouseEvent& event) override;

private:
    void addAlignment();
    /// Shows the scan that the next landmark belongs in, and says so.
    void guideLandmarks();
    void finishGesture(const SliceView& view, const Vec3& position);
    void endGesture();
    /// Says what is wrong with places that miss their objects.
    bool hitsObjects(const Edit& edit) const;
    void add(const QString& label, Edit edit);

    ObjectSelection& selection_;
    Mode mode_ = Mode::Off;
    std::optional<Vec3> first_;
    QPointF pressedPixel_;
};

} // namespace voxcaliper::ui
