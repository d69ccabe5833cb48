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
    /// The user has selected a row.
    void picked();

private:
    void arrangeColumns();

    QStringList headings_;
};

} // namespace voxcaliper::ui
