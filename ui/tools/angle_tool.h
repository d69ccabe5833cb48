#pragma once

#include "engine/objects/angles.h"
#include "ui/tools/tool.h"

namespace voxcaliper::ui {

/// Paints the document's angles. While it is active, three clicks draw one, with the vertex second,
/// and a drag moves a point of one.
class AngleTool : public Tool {
public:
    using Tool::Tool;

    bool take(const Pointer& pointer) override;
    bool giveUp() override;
    bool removeOne() override;
    void paint(QPainter& painter, const Slice& slice) const override;

private:
    void press(const Pointer& pointer);
    /// The document's, with the one in hand as it is now.
    std::vector<Angle> angles() const;
    void store(const QString& label, const std::vector<Angle>& all);

    /// Of a new one, the points so far and then the pointer.
    std::vector<Vec3> points_;
    /// Of an old one, its place and that of its point in hand, and where that is.
    std::optional<std::pair<std::size_t, std::size_t>> held_;
    Vec3 heldAt_{};
};

} // namespace voxcaliper::ui
