#include "ui/widgets/fitted_table.h"

#include <QHeaderView>

namespace voxcaliper::ui {

void FittedTable::setNeededWidths(const QList<int>& widths, bool growsFirst) {
    widths_ = widths;
    growsFirst_ = growsFirst;
    fitColumns();
}

int FittedTable::headingWidth(int column) const {
    const QString heading = model()->headerData(column, Qt::Horizontal).toString();
    return horizontalHeader()->fontMetrics().size(0, heading).width() + 10;
}

void FittedTable::resizeEvent(QResizeEvent* event) {
    QTableView::resizeEvent(event);
    fitColumns();
}

void FittedTable::fitColumns() {
    constexpr int mostPadding = 30;
    int spare = viewport()->width();
    int fitting = 0;
    for (; fitting < widths_.size() && widths_[fitting] <= spare; ++fitting) {
        spare -= widths_[fitting];
    }
    const int growing = growsFirst_ ? std::min(fitting, 1) : fitting;
    if (!growsFirst_ && fitting == widths_.size()) {
        spare = std::min(spare, mostPadding * fitting);
    }
    for (int column = 0; column < widths_.size(); ++column) {
        setColumnWidth(column,
                       widths_[column] + (column < growing ? (spare + column) / growing : 0));
    }
}

} // namespace voxcaliper::ui
