#pragma once

#include <QLayout>
#include <QWidget>

namespace voxcaliper::ui {

/// Gives each widget the size that it asks for, in rows that wrap like text.
class FlowLayout : public QLayout {
public:
    explicit FlowLayout(const QSize& gaps) : gaps_(gaps) { setContentsMargins({}); }
    ~FlowLayout() override { qDeleteAll(items_); }

    void insertWidget(qsizetype place, QWidget* widget);

    void addItem(QLayoutItem* item) override { items_ << item; }
    int count() const override { return static_cast<int>(items_.size()); }
    QLayoutItem* itemAt(int index) const override { return items_.value(index); }
    QLayoutItem* takeAt(int index) override;
    Qt::Orientations expandingDirections() const override { return {}; }
    bool hasHeightForWidth() const override { return true; }
    int heightForWidth(int width) const override { return arrange({0, 0, width, 0}, false); }
    QSize sizeHint() const override {
        return {geometry().width(), heightForWidth(QWIDGETSIZE_MAX)};
    }
    void setGeometry(const QRect& area) override;

private:
    /// Returns the height that the rows take.
    int arrange(const QRect& area, bool movesWidgets) const;

    QSize gaps_;
    QList<QLayoutItem*> items_;
};

} // namespace voxcaliper::ui
