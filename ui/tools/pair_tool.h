#pragma once

#include "ui/tools/tool.h"

namespace voxcaliper::ui {

/// An edit of two points: a drag, or two clicks, which may be in different slices and views.
class PairTool : public Tool {
public:
    using Tool::Tool;

    bool take(const Pointer& pointer) override;
    bool giveUp() override;
    void paint(QPainter& painter, const Slice& slice) const override;

protected:
    /// Its points are in the main image's voxels.
    virtual void finish(const Edit& edit);
    /// After the first point has been set or dropped.
    virtual void halfChanged() {}
    bool isHalfDone() const { return first_.has_value(); }

private:
    std::optional<Pointer> first_;
    Pointer last_;
};

} // namespace voxcaliper::ui
