#pragma once

#include "ui/tools/tool.h"

namespace voxcaliper::ui {

struct BrushChoice {
    /// From 1; 0 rubs strokes out.
    int classNumber = 1;
    /// In voxels along x.
    int width = 3;
};

/// Paints the strokes that a step learns from, and shows them while the step is on offer.
class ClassBrush : public Tool {
public:
    /// The choice must outlive it.
    ClassBrush(const ToolSite& site, const BrushChoice& choice) : Tool(site), choice_(choice) {}

    bool take(const Pointer& pointer) override;
    bool giveUp() override;
    void paint(QPainter& painter, const Slice& slice) const override;

private:
    double radius() const;

    const BrushChoice& choice_;
    std::optional<Edit> stroke_;
    std::optional<Pointer> pointer_;
};

} // namespace voxcaliper::ui
