#pragma once

#include <QTableView>

namespace voxcaliper {
struct Objects;
}

namespace voxcaliper::ui {

class ObjectSelection;

/// A row for each object. A click on a heading sorts by it.
class ObjectTable : public QTableView {
    Q_OBJECT

public:
    explicit ObjectTable(ObjectSelection& selection);

signals:
    /// The user has selected a row.
    void picked();

private:
    void arrangeColumns(const Objects& objects);

    QStringList headings_;
};

} // namespace voxcaliper::ui
