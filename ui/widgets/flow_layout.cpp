#include "ui/widgets/flow_layout.h"

namespace voxcaliper::ui {

void FlowLayout::insertWidget(qsizetype place, QWidget* widget) {
    addWidget(widget);
    items_.move(items_.size() - 1, place);
}

QLayoutItem* FlowLayout::takeAt(int index) {
    return index < items_.size() ? items_.takeAt(index) : nullptr;
}

void FlowLayout::setGeometry(const QRect& area) {
    QLayout::setGeometry(area);
    arrange(area, true);
}

int FlowLayout::arrange(const QRect& area, bool movesWidgets) const {
    const QRect room = area.marginsRemoved(contentsMargins());
    QPoint next;
    int bottom = 0;
    for (QLayoutItem* item : items_) {
        if (item->isEmpty()) {
            continue;
        }
        const QSize size = item->sizeHint();
        if (next.x() > 0 && next.x() + size.width() > room.width()) {
            next = {0, bottom + gaps_.height()};
        }
        if (movesWidgets) {
            item->setGeometry({room.topLeft() + next, size});
        }
        next.rx() += size.width() + gaps_.width();
        bottom = std::max(bottom, next.y() + size.height());
    }
    return bottom + contentsMargins().top() + contentsMargins().bottom();
}

} // namespace voxcaliper::ui
