#include "ui/panels/object_table.h"

#include "engine/data/readable.h"
#include "ui/session/object_selection.h"
#include "ui/widgets/widgets.h"

#include <QHeaderView>

#include <QScopedValueRollback>
#include <numeric>

namespace voxcaliper::ui {

namespace {

class ObjectModel : public QAbstractTableModel {
public:
    using QAbstractTableModel::QAbstractTableModel;

    void show(TablePtr table) {
        beginResetModel();
        table_ = std::move(table);
        columns_ = table_ ? table_->shown() : std::vector<const Column*>();
        units_.clear();
        for (const Column* column : columns_) {
            const double largest =
                std::accumulate(column->values.begin(), column->values.end(), 0.0,
                                [](double a, double b) { return std::fmax(a, b); });
            // Small objects beside a large one stay readable in mL, but not in L.
            units_.push_back(readableUnit(
                column->unit == "mm\u00b3" ? std::min(largest, 1e5) : largest, column->unit));
        }
        sortColumn_ = sortColumn_ < columnCount({}) ? sortColumn_ : 0;
        order_.resize(table_ ? table_->rows() : 0);
        std::iota(order_.begin(), order_.end(), 0);
        if (!columns_.empty() && (sortColumn_ != 0 || !isRising_)) {
            sortBy(*columns_[sortColumn_]);
        }
        endResetModel();
    }

    std::size_t objectAt(int row) const { return order_.at(row); }
    /// Of objects in rising order.
    QItemSelection rangesOf(const std::vector<std::size_t>& objects) const {
        QItemSelection ranges;
        const int count = objects.empty() ? 0 : rowCount({});
        for (int row = 0, first = 0; row <= count; ++row) {
            if (row == count || !std::ranges::binary_search(objects, order_[row])) {
                if (first < row) {
                    ranges.select(index(first, 0), index(row - 1, columnCount({}) - 1));
                }
                first = row + 1;
            }
        }
        return ranges;
    }

    int rowCount(const QModelIndex& /*parent*/) const override {
        return static_cast<int>(order_.size());
    }
    int columnCount(const QModelIndex& /*parent*/) const override {
        return static_cast<int>(columns_.size());
    }

    QVariant data(const QModelIndex& index, int role) const override {
        if (role != Qt::DisplayRole) {
            return role == Qt::TextAlignmentRole ? QVariant(Qt::AlignRight | Qt::AlignVCenter)
                                                 : QVariant();
        }
        return formatCell(*columns_.at(index.column()), objectAt(index.row()),
                          units_.at(index.column()).factor);
    }

    QVariant headerData(int section, Qt::Orientation orientation, int role) const override {
        if (role == Qt::ToolTipRole && orientation == Qt::Horizontal) {
            return ObjectTable::tr("<p>In files and expressions: %1")
                .arg(QString::fromStdString(columns_.at(section)->key).toHtmlEscaped());
        }
        if (role != Qt::DisplayRole || orientation != Qt::Horizontal) {
            return {};
        }
        // On two lines, which keeps the columns narrow.
        const QString label = onTwoLines(labelOf(*columns_.at(section)));
        const QString unit = formatUnit(units_.at(section).unit);
        return unit.isEmpty() ? label : label + (label.contains('\n') ? ", " : "\n") + unit;
    }

    void sort(int column, Qt::SortOrder order) override {
        sortColumn_ = column;
        isRising_ = order == Qt::AscendingOrder;
        show(table_);
    }

private:
    /// Cells with no value go last.
    void sortBy(const Column& column) {
        std::vector<Cell> cells(order_.size());
        for (std::size_t row = 0; row < cells.size(); ++row) {
            const double number = column.numberAt(row);
            cells[row] = std::isnan(number) && column.texts.empty() ? Cell() : column.at(row);
        }
        std::ranges::stable_sort(order_, [&](std::size_t a, std::size_t b) {
            return cells[a] != Cell() &&
                   (cells[b] == Cell() || (isRising_ ? cells[a] < cells[b] : cells[b] < cells[a]));
        });
    }

    TablePtr table_;
    std::vector<const Column*> columns_;
    std::vector<ReadableUnit> units_;
    std::vector<std::size_t> order_;
    int sortColumn_ = 0;
    bool isRising_ = true;
};

} // namespace

// Widths are worked out only when the headings change, since that is too slow for a drag.
void ObjectTable::arrangeColumns() {
    QStringList headings{QString::number(model()->rowCount() == 0 ? 0 : 1)};
    for (int column = 0; column < model()->columnCount(); ++column) {
        headings << model()->headerData(column, Qt::Horizontal).toString();
    }
    if (std::exchange(headings_, headings) != headings) {
        constexpr int narrowest = 44;
        QList<int> widths;
        for (int column = 0; column < model()->columnCount(); ++column) {
            widths << std::max({sizeHintForColumn(column), headingWidth(column), narrowest});
        }
        setNeededWidths(widths);
    }
}

ObjectTable::ObjectTable(ObjectSelection& selection) {
    auto* objects = new ObjectModel(this);
    setObjectName("objects.table");
    setAccessibleName(tr("Objects"));
    setModel(objects);
    setSelectionBehavior(SelectRows);
    setSelectionMode(ExtendedSelection);
    setShowGrid(false);
    setTabKeyNavigation(false);
    verticalHeader()->hide();
    verticalHeader()->setDefaultSectionSize(22);
    horizontalHeader()->setDefaultAlignment(Qt::AlignRight | Qt::AlignVCenter);
    horizontalHeader()->setHighlightSections(false);
    horizontalHeader()->setMinimumSectionSize(40);
    horizontalHeader()->setResizeContentsPrecision(50);

    sortByColumn(0, Qt::AscendingOrder);
    setSortingEnabled(true);

    const auto follow = [this, objects, &selection] {
        // Qt's work for each cell on show grows with the ranges.
        constexpr int mostRanges = 500;
        if (const QScopedValueRollback guard(isFollowing_, true); !isLeading_) {
            const QItemSelection ranges = objects->rangesOf(selection.rows());
            QItemSelection few;
            few << ranges.first(std::min<qsizetype>(ranges.size(), mostRanges));
            selectionModel()->select(few, QItemSelectionModel::ClearAndSelect);
            if (selection.index() && !few.isEmpty()) {
                selectionModel()->setCurrentIndex(
                    QModelIndex(few.front().topLeft()).siblingAtColumn(std::max(columnAt(0), 0)),
                    QItemSelectionModel::NoUpdate);
            }
        }
    };
    connect(&selection, &ObjectSelection::rowsChanged, this, [this, objects, &selection] {
        objects->show(selection.table());
        arrangeColumns();
    });
    connect(&selection, &ObjectSelection::changed, this, follow);
    connect(horizontalHeader(), &QHeaderView::sortIndicatorChanged, this, follow);
    connect(selectionModel(), &QItemSelectionModel::selectionChanged, this,
            [this, objects, &selection] {
                if (isFollowing_) {
                    return;
                }
                std::set<std::size_t> rows;
                for (const QItemSelectionRange& range : selectionModel()->selection()) {
                    for (int row = range.top(); row <= range.bottom(); ++row) {
                        rows.insert(objects->objectAt(row));
                    }
                }
                const QScopedValueRollback guard(isLeading_, true);
                selection.selectRows({rows.begin(), rows.end()});
                emit picked();
            });
}

} // namespace voxcaliper::ui
