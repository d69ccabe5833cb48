#pragma once

#include "ui/tools/tool.h"

namespace voxcaliper::ui {

/// Each click is an edit of one point. One that deletes objects also serves the Delete key.
class ClickTool : public Tool {
public:
    using Tool::Tool;

    bool take(const Pointer& pointer) override;
    bool removeOne() override;

protected:
    /// Choosing the tool that deletes, with an object selected, deletes that.
    void activated() override;

private:
    /// Of a shape on show, in the main image's voxels along x; 0 for another tool than that.
    double radiusToDelete(std::optional<std::size_t> row) const;
};

} // namespace voxcaliper::ui
