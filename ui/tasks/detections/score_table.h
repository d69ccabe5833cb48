#pragma once

#include "engine/scoring/evaluate.h"
#include "ui/widgets/fitted_table.h"

namespace voxcaliper::ui {

/// Named rows of numbers, which stay sorted as the user chose while a slider changes them.
class ScoreTable : public FittedTable {
    Q_OBJECT

public:
    struct Column {
        QString heading;
        QString help;
        int decimals = 0;
        std::function<double(std::size_t)> valueOf;
    };
    struct Contents {
        QString heading;
        std::size_t rows = 0;
        std::function<QString(std::size_t)> nameOf;
        std::vector<Column> columns;
        /// Whether the first row stays first, as a total.
        bool hasTotal = false;
    };

    explicit ScoreTable(const QString& name);

    /// The functions are kept.
    void display(Contents contents);
    /// By its place in the contents.
    void select(std::optional<std::size_t> row);
    std::optional<std::size_t> selected() const { return selected_; }

signals:
    void picked(std::size_t row);

private:
    class Model;

    void showSelection();

    Model* model_;
    std::optional<std::size_t> selected_;
    bool isShowingSelection_ = false;
};

/// Hits, false alarms and misses.
std::vector<ScoreTable::Column>
countColumns(const std::function<MatchCounts(std::size_t)>& countsOf);

} // namespace voxcaliper::ui
