#pragma once

#include <QTableView>

namespace voxcaliper::ui {

/// The columns that fit share the rest of the room, so that no heading or number is cut off.
class FittedTable : public QTableView {
protected:
    /// With `growsFirst`, the first column takes all that is spare.
    void setNeededWidths(const QList<int>& widths, bool growsFirst = false);
    int headingWidth(int column) const;
    void resizeEvent(QResizeEvent* event) override;

private:
    void fitColumns();

    QList<int> widths_;
    bool growsFirst_ = false;
};

} // namespace voxcaliper::ui
