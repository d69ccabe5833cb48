#pragma once

#include "ui/session/session.h"
#include "ui/tasks/labelling/label_state.h"
#include "ui/tasks/segmenting/segmenting.h"

class QAbstractButton;
class QBoxLayout;

namespace voxcaliper::ui {

/// A tool of the editor. It sees the views on the segments' grid, and shows its options while it is
/// on.
class SegmentTool : public Tool {
public:
    explicit SegmentTool(const EditorSite& site);

    bool take(const Pointer& pointer) final;
    void paint(QPainter& painter, const Slice& slice) const final;
    bool takeKey(int key) override;

protected:
    virtual void point(const Pointer& pointer) = 0;
    /// Only while it is on.
    virtual void draw(QPainter& /*painter*/, const Slice& /*slice*/) const {}
    /// After every change of the state while it is on, and when it is switched on.
    virtual void refresh() {}
    void activated() override;

    /// Inside and Outside, of which it returns the second.
    QAbstractButton* addSideButtons(const QString& name);
    std::optional<Voxel> voxelAt(const Pointer& pointer) const {
        return state_.grid().voxelAt(pointer.position());
    }

    /// Runs `work` on the engine thread, and then `done` here unless another image is on show by
    /// then. One runs at a time; `next` is called when it has ended, for what has come up
    /// meanwhile.
    void compute(const std::string& label, const std::function<void(const Device&)>& work,
                 const std::function<void()>& done);
    bool isComputing() const { return !job_.expired(); }
    virtual void next() {}

    LabelState& state_;
    QWidget* options_;
    QBoxLayout* layout_;

private:
    /// The session drops the job's continuation when it ends, however it does.
    std::weak_ptr<void> job_;
};

} // namespace voxcaliper::ui
