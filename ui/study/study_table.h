#pragma once

#include "engine/study/records.h"

#include <QTableView>

namespace voxcaliper::ui {

/// A sortable row for each finished input: its overlay picture, its name and its numbers.
class StudyTable : public QTableView {
    Q_OBJECT

public:
    struct Row {
        std::size_t input;
        QString name;
        std::filesystem::path picture;
        InputRecord record;
    };

    StudyTable();

    void clear();
    /// Whether the steps have changed since the rows were computed.
    void setOutdated(bool isOutdated);
    void add(std::vector<Row> rows);

signals:
    void chosen(const voxcaliper::ui::StudyTable::Row& row);

private:
    class Model;

    Model* model_;
};

} // namespace voxcaliper::ui
