#include "ui/tasks/detections/score_table.h"

#include "ui/widgets/widgets.h"

#include <QHeaderView>
#include <QScopedValueRollback>

#include <numeric>

namespace voxcaliper::ui {

class ScoreTable::Model : public QAbstractTableModel {
public:
    using QAbstractTableModel::QAbstractTableModel;

    /// Returns whether the table has another shape now.
    bool show(Contents contents) {
        const bool isReshaped =
            contents.rows != contents_.rows || contents.columns.size() != contents_.columns.size();
        if (isReshaped) {
            beginResetModel();
        }
        contents_ = std::move(contents);
        arrange();
        if (isReshaped) {
            endResetModel();
        }
        return isReshaped;
    }

    std::size_t rowAt(int place) const { return order_.at(place); }
    int placeOf(std::size_t row) const {
        return static_cast<int>(std::ranges::find(order_, row) - order_.begin());
    }

    int rowCount(const QModelIndex& /*parent*/) const override {
        return static_cast<int>(order_.size());
    }
    int columnCount(const QModelIndex& /*parent*/) const override {
        return static_cast<int>(contents_.columns.size()) + 1;
    }

    QVariant data(const QModelIndex& index, int role) const override {
        if (role != Qt::DisplayRole) {
            return role == Qt::TextAlignmentRole ? alignmentOf(index.column()) : QVariant();
        }
        if (index.column() == 0) {
            return contents_.nameOf(rowAt(index.row()));
        }
        const Column& column = contents_.columns.at(index.column() - 1);
        const double value = column.valueOf(rowAt(index.row()));
        return column.decimals == 0 || std::isnan(value)
                   ? formatNumber(value)
                   : QLocale().toString(value, 'f', column.decimals);
    }

    QVariant headerData(int section, Qt::Orientation orientation, int role) const override {
        if (orientation != Qt::Horizontal || section >= columnCount({})) {
            return {};
        }
        const Column column =
            section > 0 ? contents_.columns[section - 1] : Column{contents_.heading};
        return role == Qt::DisplayRole         ? column.heading
               : role == Qt::ToolTipRole       ? column.help
               : role == Qt::TextAlignmentRole ? alignmentOf(section)
               : role == Qt::InitialSortOrderRole
                   ? QVariant(section > 0 ? Qt::DescendingOrder : Qt::AscendingOrder)
                   : QVariant();
    }

    void sort(int column, Qt::SortOrder order) override {
        sortColumn_ = column;
        sortSign_ = order == Qt::AscendingOrder ? 1 : -1;
        arrange();
    }

private:
    static QVariant alignmentOf(int column) {
        return ((column == 0 ? Qt::AlignLeft : Qt::AlignRight) | Qt::AlignVCenter).toInt();
    }

    /// Names go in the order of their data set, and NaN last.
    void arrange() {
        const bool isByNumber = sortColumn_ > 0 && sortColumn_ < columnCount({});
        std::vector<double> keys;
        for (std::size_t row = 0; row < contents_.rows; ++row) {
            const double value = isByNumber ? contents_.columns[sortColumn_ - 1].valueOf(row)
                                            : static_cast<double>(row);
            keys.push_back(row == 0 && contents_.hasTotal ? -HUGE_VAL
                                                          : std::fmin(sortSign_ * value, HUGE_VAL));
        }
        order_.resize(keys.size());
        std::iota(order_.begin(), order_.end(), 0);
        std::ranges::stable_sort(order_, {}, [&](std::size_t row) { return keys[row]; });
    }

    Contents contents_;
    std::vector<std::size_t> order_;
    int sortColumn_ = 0;
    double sortSign_ = 1;
};

std::vector<ScoreTable::Column>
countColumns(const std::function<MatchCounts(std::size_t)>& countsOf) {
    const auto of = [=](Index MatchCounts::* member) {
        return [=](std::size_t row) { return static_cast<double>(countsOf(row).*member); };
    };
    return {{ScoreTable::tr("Hits"),
             ScoreTable::tr("True positives: detections that match a ground-truth object"), 0,
             of(&MatchCounts::hits)},
            {ScoreTable::tr("False"),
             ScoreTable::tr(
                 "False alarms (false positives): detections that match no ground-truth object"),
             0, of(&MatchCounts::falseAlarms)},
            {ScoreTable::tr("Missed"),
             ScoreTable::tr("False negatives: ground-truth objects that no detection matches"), 0,
             of(&MatchCounts::misses)}};
}

ScoreTable::ScoreTable(const QString& name) : model_(new Model(this)) {
    setObjectName(name);
    setModel(model_);
    setSelectionBehavior(SelectRows);
    setSelectionMode(SingleSelection);
    setShowGrid(false);
    setWordWrap(false);
    setTabKeyNavigation(false);

    verticalHeader()->hide();
    verticalHeader()->setDefaultSectionSize(22);
    horizontalHeader()->setHighlightSections(false);
    horizontalHeader()->setMinimumSectionSize(40);
    sortByColumn(0, Qt::AscendingOrder);
    setSortingEnabled(true);
    connect(horizontalHeader(), &QHeaderView::sortIndicatorChanged, this, [this] {
        showSelection();
        scrollToTop();
    });
    connect(selectionModel(), &QItemSelectionModel::selectionChanged, this, [this] {
        const QModelIndexList rows = selectionModel()->selectedRows();
        if (!isShowingSelection_ && !rows.isEmpty()) {
            selected_ = model_->rowAt(rows.front().row());
            emit picked(model_->rowAt(rows.front().row()));
        }
    });
}

void ScoreTable::display(Contents contents) {
    constexpr int nameWidth = 76;
    const int countWidth = contents.hasTotal ? 52 : 40;
    const std::vector<Column> columns = contents.columns;
    setAccessibleName(contents.heading);
    if (model_->show(std::move(contents))) {
        QList<int> widths{nameWidth};
        for (const Column& column : columns) {
            widths << std::max(headingWidth(static_cast<int>(widths.size())),
                               column.decimals == 0 ? countWidth : 40);
        }
        setNeededWidths(widths, true);
    }
    showSelection();
}

void ScoreTable::select(std::optional<std::size_t> row) {
    if (std::exchange(selected_, row) != row) {
        showSelection();
        scrollTo(currentIndex());
    }
}

// It does not scroll, so that a drag leaves the rows in view that the user is watching.
void ScoreTable::showSelection() {
    const QScopedValueRollback showing(isShowingSelection_, true);
    setAutoScroll(false);
    selectionModel()->setCurrentIndex(
        selected_ ? model_->index(model_->placeOf(*selected_), 0) : QModelIndex(),
        QItemSelectionModel::ClearAndSelect | QItemSelectionModel::Rows);
    setAutoScroll(true);
    viewport()->update();
}

} // namespace voxcaliper::ui
