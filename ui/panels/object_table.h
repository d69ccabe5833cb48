#pragma once

#include "ui/widgets/fitted_table.h"

namespace voxcaliper::ui {

class ObjectSelection;

/// The current tab's table. A click on a heading sorts by it.
class ObjectTable : public FittedTable {
    Q_OBJECT

public:
    explicit ObjectTable(ObjectSelection& selection);

signals:
    /// The user has selected rows.
    void picked();

private:
    void arrangeColumns();

    QStringList headings_;
    /// While it takes the selection over, and while it hands its own on.
    bool isFollowing_ = false;
    bool isLeading_ = false;
};

} // namespace voxcaliper::ui
