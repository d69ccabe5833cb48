#include "ui/study/study_table.h"

#include "ui/session/wording.h"
#include "ui/widgets/widgets.h"

#include <QCache>
#include <QHeaderView>
#include <QPainter>
#include <QSortFilterProxyModel>
#include <QThreadPool>

#include <fstream>
#include <sstream>

namespace voxcaliper::ui {

namespace {

constexpr QSize thumbnailSize(72, 54);

/// Qt cannot open a path that is not UTF-8.
QImage pictureAt(const std::filesystem::path& path) {
    std::ostringstream bytes;
    bytes << std::ifstream(path, std::ios::binary).rdbuf();
    return QImage::fromData(QByteArray::fromStdString(bytes.str()));
}

QImage tileOf(const QImage& whole) {
    QImage tile(2 * thumbnailSize, QImage::Format_ARGB32_Premultiplied);
    tile.fill(Qt::transparent);
    if (!whole.isNull()) {
        const QImage small =
            whole.scaled(tile.size(), Qt::KeepAspectRatio, Qt::SmoothTransformation);
        QPainter(&tile).drawImage(tile.rect().center() - small.rect().center(), small);
    }
    tile.setDevicePixelRatio(2);
    return tile;
}

} // namespace

/// Pictures are read on a thread of their own, when they first come into view.
class StudyTable::Model : public QAbstractTableModel {
public:
    static constexpr int sortRole = Qt::UserRole;
    static constexpr int firstNumber = 2;

    explicit Model(StudyTable* table) : QAbstractTableModel(table), table_(table) {
        readers_.setMaxThreadCount(1);
    }
    ~Model() override { readers_.clear(); }
    Model(const Model&) = delete;
    Model& operator=(const Model&) = delete;

    bool isOutdated = false;

    const Row& rowAt(int row) const { return rows_.at(row); }

    void clear() {
        beginResetModel();
        rows_.clear();
        columns_.clear();
        pictures_.clear();
        ++generation_;
        endResetModel();
    }

    void add(std::vector<Row> rows) {
        for (const Row& row : rows) {
            for (const NamedNumber& number : row.record.numbers) {
                if (std::ranges::count(columns_, number.key, &NamedNumber::key) == 0 &&
                    !repeatsTheCount(number, row.record.numbers)) {
                    // The answers come first.
                    const auto before =
                        number.rank == NamedNumber::Answer
                            ? std::ranges::find_if(columns_,
                                                   [](const NamedNumber& own) {
                                                       return own.rank != NamedNumber::Answer;
                                                   })
                            : columns_.end();
                    const int column = firstNumber + static_cast<int>(before - columns_.begin());
                    beginInsertColumns({}, column, column);
                    columns_.insert(before, number);
                    endInsertColumns();
                }
            }
        }
        beginInsertRows({}, rowCount({}), rowCount({}) + static_cast<int>(rows.size()) - 1);
        std::ranges::move(rows, std::back_inserter(rows_));
        endInsertRows();
    }

    int rowCount(const QModelIndex& parent) const override {
        return parent.isValid() ? 0 : static_cast<int>(rows_.size());
    }
    int columnCount(const QModelIndex& parent) const override {
        return parent.isValid() ? 0 : firstNumber + static_cast<int>(columns_.size());
    }

    QVariant headerData(int section, Qt::Orientation orientation, int role) const override {
        if (role == Qt::TextAlignmentRole) {
            return (Qt::AlignVCenter | (section < firstNumber ? Qt::AlignLeft : Qt::AlignRight))
                .toInt();
        }
        if (role != Qt::DisplayRole || orientation != Qt::Horizontal) {
            return {};
        }
        if (section >= firstNumber) {
            return onTwoLines(QString::fromStdString(columns_.at(section - firstNumber).label));
        }
        return section == 0 ? StudyTable::tr("Input") : StudyTable::tr("Status");
    }

    QVariant data(const QModelIndex& index, int role) const override {
        const Row& row = rowAt(index.row());
        if (index.column() >= firstNumber) {
            return numberData(row.record.numbers, columns_.at(index.column() - firstNumber).key,
                              role);
        }
        const QString error = worded(row.record.error, {});
        const QString done =
            isOutdated ? StudyTable::tr("Outdated")
            : row.record.notices.empty()
                ? StudyTable::tr("Done")
                : StudyTable::tr("Check: %1").arg(worded(row.record.notices.front(), {}));
        QString text = index.column() == 0 ? row.name : (error.isEmpty() ? done : error);
        switch (role) {
        case Qt::DisplayRole:
            return text;
        case Qt::ToolTipRole:
            text = index.column() == 0 ? row.name : error;
            for (const std::string& notice : row.record.notices) {
                text += '\n' + worded(notice, {});
            }
            return "<p>" + text.trimmed().toHtmlEscaped().replace('\n', "<br>") + "</p>";
        case sortRole:
            return index.column() == 0 ? QVariant(static_cast<int>(row.input)) : error;
        case Qt::ForegroundRole:
            return error.isEmpty() && !isOutdated ? QVariant() : QColor(226, 92, 80);
        case Qt::DecorationRole:
            return index.column() == 0 && error.isEmpty() ? pictureOf(row.picture) : QVariant();
        default:
            return {};
        }
    }

private:
    /// A later step may count what an earlier one has.
    static bool repeatsTheCount(const NamedNumber& number, const Numbers& all) {
        const auto first = std::ranges::find(all, "count", &NamedNumber::key);
        return number.key == "measure.count" && first != all.end() && first->value == number.value;
    }

    static QVariant numberData(const Numbers& numbers, const std::string& key, int role) {
        const auto number = std::ranges::find(numbers, key, &NamedNumber::key);
        if (number == numbers.end() || std::isnan(number->value)) {
            return {};
        }
        if (role == Qt::TextAlignmentRole) {
            return (Qt::AlignRight | Qt::AlignVCenter).toInt();
        }
        if (role == sortRole) {
            return number->value;
        }
        return role == Qt::DisplayRole ? formatReadably(*number) : QVariant();
    }

    QImage pictureOf(const std::string& path) const {
        if (!pictures_.contains(path)) {
            pictures_.insert(path, new QImage(tileOf({})));
            const auto read = [this, path, generation = generation_] {
                QMetaObject::invokeMethod(table_, [=, this, picture = tileOf(pictureAt(path))] {
                    if (generation == generation_) {
                        pictures_.insert(path, new QImage(picture));
                        table_->viewport()->update();
                    }
                });
            };
            readers_.start(read, ++requests_); // What was scrolled to last goes first.
        }
        return *pictures_.object(path);
    }

    StudyTable* table_;
    std::vector<Row> rows_;
    Numbers columns_;
    int generation_ = 0;
    mutable QCache<std::string, QImage> pictures_{200};
    mutable int requests_ = 0;
    mutable QThreadPool readers_;
};

StudyTable::StudyTable() : model_(new Model(this)) {
    auto* sorted = new QSortFilterProxyModel(this);
    sorted->setSourceModel(model_);
    sorted->setSortRole(Model::sortRole);
    sorted->setDynamicSortFilter(false);
    setModel(sorted);
    setObjectName("study.table");
    setAccessibleName(tr("Results"));
    setSelectionBehavior(SelectRows);
    setSelectionMode(SingleSelection);
    setHorizontalScrollMode(ScrollPerPixel);
    setTabKeyNavigation(false);
    setShowGrid(false);
    setSortingEnabled(true);
    sortByColumn(0, Qt::AscendingOrder);
    verticalHeader()->hide();
    verticalHeader()->setDefaultSectionSize(thumbnailSize.height() + 6);
    horizontalHeader()->setDefaultSectionSize(110);
    horizontalHeader()->setHighlightSections(false);
    connect(this, &QTableView::activated, this, [this, sorted](const QModelIndex& index) {
        emit chosen(model_->rowAt(sorted->mapToSource(index).row()));
    });
    clear();
}

void StudyTable::clear() {
    model_->clear();
    setColumnWidth(0, 250);
    setColumnWidth(1, 80);
    setOutdated(false);
}

void StudyTable::setOutdated(bool isOutdated) {
    model_->isOutdated = isOutdated;
    viewport()->update();
}

void StudyTable::add(std::vector<Row> rows) {
    if (std::ranges::any_of(rows, [](const Row& row) {
            return !row.record.error.empty() || !row.record.notices.empty();
        })) {
        setColumnWidth(1, std::max(columnWidth(1), 260));
    }
    if (!rows.empty()) {
        const int known = model()->columnCount();
        model_->add(std::move(rows));
        for (int column = known; column < model()->columnCount(); ++column) {
            setColumnWidth(column, std::max(84, horizontalHeader()->sectionSizeHint(column)));
        }
        model()->sort(horizontalHeader()->sortIndicatorSection(),
                      horizontalHeader()->sortIndicatorOrder());
    }
}

} // namespace voxcaliper::ui
