#pragma once

#include <QTableView>

namespace voxcaliper::ui {

class ObjectSelection;

/// The current tab's table. A click on a heading sorts by it.
class ObjectTable : public QTableView {
    Q_OBJECT

public:
    explicit ObjectTable(ObjectSelection& selection);

signals:
    /// The user has selected a row.
    void picked();

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    void arrangeColumns();
    void fitColumns();

    QStringList headings_;
    /// What each column needs.
    QList<int> widths_;
};

} // namespace voxcaliper::ui
