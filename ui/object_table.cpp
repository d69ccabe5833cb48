#include "ui/object_table.h"

#include "ui/object_selection.h"
#include "ui/widgets.h"

#include <QHeaderView>

#include <numeric>

namespace voxcaliper::ui {

namespace {

class ObjectModel : public QAbstractTableModel {
public:
    enum Column { Id, Diameter, Score, X, Y, Z, RegionNumber, ColumnCount };

    using QAbstractTableModel::QAbstractTableModel;

    void show(ObjectsPtr objects) {
        beginResetModel();
        objects_ = std::move(objects);
        measured_.clear();
        if (objects_ && objects_->measured) {
            for (const voxcaliper::Column& column : objects_->measured->columns) {
                if (column.isShown) {
                    measured_.push_back(&column);
                }
            }
        }
        sortColumn_ = sortColumn_ < columnCount({}) ? sortColumn_ : Id;
        order_.resize(objects_ ? objects_->balls.size() : 0);
        std::iota(order_.begin(), order_.end(), 0);
        if (sortColumn_ != Id || sortSign_ < 0) {
            // NaN goes last.
            std::ranges::stable_sort(order_, {}, [&](std::size_t i) {
                return std::fmin(sortSign_ * valueOf(i, sortColumn_), infinity);
            });
        }
        endResetModel();
    }

    std::size_t objectAt(int row) const { return order_.at(row); }
    int rowOf(std::size_t object) const {
        return static_cast<int>(std::ranges::find(order_, object) - order_.begin());
    }

    int rowCount(const QModelIndex& /*parent*/) const override {
        return static_cast<int>(order_.size());
    }
    int columnCount(const QModelIndex& /*parent*/) const override {
        return measured_.empty() ? ColumnCount : static_cast<int>(measured_.size());
    }

    QVariant data(const QModelIndex& index, int role) const override {
        if (role != Qt::DisplayRole) {
            return role == Qt::TextAlignmentRole ? QVariant(Qt::AlignRight | Qt::AlignVCenter)
                                                 : QVariant();
        }
        const double value = valueOf(objectAt(index.row()), index.column());
        if (!measured_.empty()) {
            const int row = objects_->balls[objectAt(index.row())].detection;
            const std::vector<std::string>& names = objects_->measured->names;
            const bool isNamed = index.column() == Id && row >= 0 && !names.empty();
            return (isNamed ? QString::fromStdString(names.at(row)) + ' ' : "") +
                   formatNumber(value);
        }
        if (std::isinf(value)) {
            return ObjectTable::tr("manual");
        }
        return index.column() == Score ? QLocale().toString(value, 'f', 2) : formatNumber(value);
    }

    QVariant headerData(int section, Qt::Orientation orientation, int role) const override {
        if (role != Qt::DisplayRole || orientation != Qt::Horizontal) {
            return {};
        }
        if (!measured_.empty()) {
            const voxcaliper::Column& column = *measured_.at(section);
            return QString::fromStdString(column.label) +
                   (column.unit.empty() ? "" : ", " + formatUnit(column.unit));
        }
        const QString unit = objects_ ? ", " + formatUnit(objects_->grid.unit) : "";
        return QStringList{ObjectTable::tr("Id"),
                           ObjectTable::tr("Diameter") + unit,
                           ObjectTable::tr("Score"),
                           "x",
                           "y",
                           "z",
                           ObjectTable::tr("Region")}
            .at(section);
    }

    void sort(int column, Qt::SortOrder order) override {
        sortColumn_ = column;
        sortSign_ = order == Qt::AscendingOrder ? 1 : -1;
        show(objects_);
    }

private:
    double valueOf(std::size_t object, int column) const {
        const Ball& ball = objects_->balls[object];
        if (!measured_.empty()) {
            return Objects::valueOf(ball, *measured_.at(column));
        }
        return std::array{static_cast<double>(object + 1),
                          2 * ball.radius,
                          ball.isManual() ? std::numeric_limits<double>::infinity() : ball.score,
                          ball.centre[0],
                          ball.centre[1],
                          ball.centre[2],
                          1.0 * ball.region}
            .at(column);
    }

    ObjectsPtr objects_;
    /// Empty for round objects.
    std::vector<const voxcaliper::Column*> measured_;
    std::vector<std::size_t> order_;
    int sortColumn_ = Id;
    double sortSign_ = 1;
};

} // namespace

// Widths are worked out only when the headings change, since that is too slow for a drag.
void ObjectTable::arrangeColumns(const Objects& objects) {
    const bool isRound = !objects.measured;
    setColumnHidden(ObjectModel::Z, isRound && !objects.grid.isVolume());
    setColumnHidden(ObjectModel::RegionNumber, isRound && objects.regions.empty());
    QStringList headings{QString::number(objects.balls.empty() ? 0 : 1)};
    for (int column = 0; column < model()->columnCount(); ++column) {
        headings << model()->headerData(column, Qt::Horizontal).toString();
    }
    QHeaderView& header = *horizontalHeader();
    if (isRound) {
        header.setSectionResizeMode(QHeaderView::Stretch);
        header.setSectionResizeMode(ObjectModel::Diameter, QHeaderView::Fixed);
        header.resizeSection(ObjectModel::Diameter, 108);
    }
    if (std::exchange(headings_, headings) != headings && !isRound) {
        header.setSectionResizeMode(QHeaderView::Interactive);
        resizeColumnsToContents();
    }
    setHorizontalScrollBarPolicy(isRound ? Qt::ScrollBarAlwaysOff : Qt::ScrollBarAsNeeded);
}

ObjectTable::ObjectTable(ObjectSelection& selection) {
    auto* objects = new ObjectModel(this);
    setObjectName("objects.table");
    setAccessibleName(tr("Objects"));
    setModel(objects);
    setSelectionBehavior(SelectRows);
    setSelectionMode(SingleSelection);
    setShowGrid(false);
    setTabKeyNavigation(false);
    verticalHeader()->hide();
    verticalHeader()->setDefaultSectionSize(22);
    horizontalHeader()->setDefaultAlignment(Qt::AlignRight | Qt::AlignVCenter);
    horizontalHeader()->setHighlightSections(false);
    horizontalHeader()->setMinimumSectionSize(40);
    horizontalHeader()->setResizeContentsPrecision(50);
    setHorizontalScrollMode(ScrollPerPixel);
    sortByColumn(ObjectModel::Id, Qt::AscendingOrder);
    setSortingEnabled(true);

    const auto follow = [this, objects, &selection] {
        if (const std::optional<std::size_t> index = selection.index()) {
            selectRow(objects->rowOf(*index));
        } else {
            clearSelection();
        }
    };
    connect(&selection, &ObjectSelection::objectsChanged, this, [this, objects, &selection] {
        const ObjectsPtr& shown = selection.objects();
        objects->show(shown);
        if (shown) {
            arrangeColumns(*shown);
        }
    });
    connect(&selection, &ObjectSelection::changed, this, follow);
    connect(horizontalHeader(), &QHeaderView::sortIndicatorChanged, this, follow);
    connect(selectionModel(), &QItemSelectionModel::selectionChanged, this,
            [this, objects, &selection] {
                const QModelIndexList rows = selectionModel()->selectedRows();
                if (!rows.isEmpty() && selection.index() != objects->objectAt(rows.front().row())) {
                    selection.select(objects->objectAt(rows.front().row()));
                    emit picked();
                }
            });
}

} // namespace voxcaliper::ui
