#include "ui/tasks/labelling/segment_list.h"

#include "kernels/runtime/error.h"
#include "ui/session/session.h"
#include "ui/tasks/labelling/label_state.h"
#include "ui/widgets/widgets.h"

#include <QColorDialog>
#include <QHeaderView>

namespace voxcaliper::ui {

namespace segment_list {
namespace {

enum Column { Eye, Colour, Name, Volume, Mean, Longest, Columns };

/// An object that is alone in its class gives that its name. Otherwise it joins the class of that
/// name.
void rename(Segments& segments, std::size_t row, const std::string& name, bool sharesClasses) {
    Annotation& object = segments.labelling.objects.at(row);
    std::vector<Category>& all = segments.classes.categories;
    if (name.empty()) {
        throw Error("A segment needs a name.");
    }
    if (sharesClasses || std::ranges::count(all, name, &Category::name) > 0 ||
        std::ranges::count(segments.labelling.objects, object.category, &Annotation::category) >
            1) {
        object.category = segments.classes.idFor(name);
    } else {
        std::ranges::find(all, object.category, &Category::id)->name = name;
    }
}

/// Only the rows that are looked at get measured.
class SegmentModel : public QAbstractTableModel {
    Q_DECLARE_TR_FUNCTIONS(SegmentList)

public:
    SegmentModel(Session& session, LabelState& state)
        : QAbstractTableModel(&state), session_(session), state_(state) {}

    int rowCount(const QModelIndex& parent) const override {
        return parent.isValid() ? 0 : static_cast<int>(names_.size());
    }
    int columnCount(const QModelIndex& /*parent*/) const override { return Columns; }

    QVariant headerData(int column, Qt::Orientation /*side*/, int role) const override {
        const QStringList headings{{},         {},
                                   tr("Name"), state_.grid().isVolume() ? tr("Volume") : tr("Area"),
                                   tr("Mean"), tr("Longest")};
        const QStringList tips{{},
                               {},
                               tr("Double-click a name to change it."),
                               {},
                               tr("The mean value of the image, or of its first channel on show."),
                               tr("The longest diameter in any direction, between voxel centres.")};
        return role == Qt::DisplayRole   ? headings[column]
               : role == Qt::ToolTipRole ? tips[column]
                                         : QVariant();
    }

    Qt::ItemFlags flags(const QModelIndex& index) const override {
        return QAbstractTableModel::flags(index).setFlag(
            Qt::ItemIsEditable, index.column() == Name && !state_.isMask());
    }

    QVariant data(const QModelIndex& index, int role) const override {
        const std::size_t row = index.row();
        if (row >= state_.labelling().objects.size() || !state_.isReady()) {
            return {};
        }
        const Annotation& object = state_.labelling().objects[row];
        if (role == Qt::DecorationRole && index.column() < Name) {
            return index.column() == Eye
                       ? icon(isHidden(row) ? "hidden" : "shown")
                       : swatchOf(state_.segments().classes.find(object.category)->colour);
        }
        if (role == Qt::TextAlignmentRole && index.column() > Name) {
            return (Qt::AlignRight | Qt::AlignVCenter).toInt();
        }
        if (role == Qt::EditRole) {
            return QString::fromStdString(state_.segments().classes.find(object.category)->name);
        }
        const bool isText =
            role == Qt::DisplayRole || (role == Qt::ToolTipRole && index.column() == Name);
        if (!isText || index.column() < Name) {
            return {};
        }
        const QString text = index.column() == Name ? nameOf(row) : numberOf(row, index.column());
        return role == Qt::ToolTipRole ? "<p>" + text.toHtmlEscaped() + "</p>" : text;
    }

    bool setData(const QModelIndex& index, const QVariant& value, int /*role*/) override {
        if (value != data(index, Qt::EditRole)) {
            state_.change(tr("Rename segment"), [&](Segments& segments) {
                rename(segments, index.row(), value.toString().trimmed().toStdString(),
                       state_.hasClasses());
                return state_.index();
            });
        }
        return true;
    }

    void refresh() {
        std::vector<std::string> names = state_.labelling().names(state_.segments().classes);
        if (names.size() != names_.size()) {
            beginResetModel();
            names_ = std::move(names);
            endResetModel();
        } else {
            names_ = std::move(names);
        }
        emit headerDataChanged(Qt::Horizontal, 0, Longest);
    }

    void click(const QModelIndex& index, QWidget* parent) {
        const std::size_t row = index.row();
        if (index.column() == Eye && state_.isMask()) {
            session_.restyle(state_.layer(),
                             [](LayerStyle& style) { style.isVisible = !style.isVisible; });
        } else if (index.column() == Eye) {
            state_.change(tr("Show or hide segment"), [&](Segments& segments) {
                segments.labelling.objects.at(row).isHidden ^= true;
                return row;
            });
        } else if (index.column() == Colour && !state_.isMask()) {
            askForColour(
                state_,
                *state_.segments().classes.find(state_.labelling().objects.at(row).category),
                parent);
        }
    }

private:
    bool isHidden(std::size_t row) const {
        const Layer* layer =
            state_.isMask() ? session_.preview()->findLayer(state_.layer()) : nullptr;
        return layer != nullptr ? !layer->isShownIn(session_.document())
                                : state_.labelling().objects[row].isHidden;
    }

    QString nameOf(std::size_t row) const {
        const Annotation& object = state_.labelling().objects[row];
        return QString::fromStdString(
            names_.at(row).empty() ? object.id : names_[row] + (object.isCrowd ? ", crowd" : ""));
    }

    QString numberOf(std::size_t row, int column) const {
        const Image values = state_.values();
        const Geometry& grid = values.geometry;
        if (state_.labelling().size != grid.size) {
            return {};
        }
        const SegmentMeasures own = state_.measuresOf(row);
        return formatReadably(column == Volume ? NamedNumber{{}, {}, own.volume, grid.volumeUnit()}
                              : column == Mean ? NamedNumber{{}, {}, own.mean, values.valueUnit}
                                               : NamedNumber{{}, {}, own.longest, grid.unit});
    }

    Session& session_;
    LabelState& state_;
    std::vector<std::string> names_;
};

} // namespace
} // namespace segment_list

QIcon swatchOf(const Rgb& colour) {
    QPixmap swatch(12, 12);
    swatch.fill(toColour(colour));
    QIcon untinted(swatch);
    untinted.addPixmap(swatch, QIcon::Selected);
    return untinted;
}

void askForColour(LabelState& state, Category category, QWidget* parent) {
    const std::string id = std::move(category.id);
    const QColor colour = QColorDialog::getColor(toColour(category.colour), parent);
    if (colour.isValid() && state.segments().classes.find(id) != nullptr) {
        state.change(QObject::tr("Colour"), [&](Segments& segments) {
            std::ranges::find(segments.classes.categories, id, &Category::id)->colour = {
                colour.red() / 255.0, colour.green() / 255.0, colour.blue() / 255.0};
            return state.index();
        });
    }
}

QTreeView* makeSegmentList(Session& session, LabelState& state) {
    using namespace segment_list;
    auto* model = new SegmentModel(session, state);
    auto* list = new QTreeView;
    list->setObjectName("label.objects");
    list->setModel(model);
    list->setRootIsDecorated(false);
    list->setUniformRowHeights(true);
    list->setAllColumnsShowFocus(true);
    list->setIconSize({14, 14});
    list->setEditTriggers(QTreeView::DoubleClicked | QTreeView::EditKeyPressed);
    QHeaderView* header = list->header();
    header->setStretchLastSection(false);
    header->setMinimumSectionSize(16);
    header->setSectionResizeMode(Name, QHeaderView::Stretch);
    for (const auto& [column, width] :
         {std::pair{Eye, 22}, {Colour, 20}, {Volume, 72}, {Mean, 60}, {Longest, 62}}) {
        header->resizeSection(column, width);
    }
    const auto isFollowing = std::make_shared<bool>();
    QObject::connect(list, &QTreeView::clicked, model,
                     [=](const QModelIndex& index) { model->click(index, list); });
    QObject::connect(
        list->selectionModel(), &QItemSelectionModel::selectionChanged, list, [=, &state] {
            const QModelIndexList rows = list->selectionModel()->selectedRows();
            if (!*isFollowing) {
                state.select(rows.isEmpty() ? std::nullopt
                                            : std::optional<std::size_t>(rows.front().row()));
            }
        });
    QObject::connect(&state, &LabelState::changed, list, [=, &state] {
        *isFollowing = true;
        model->refresh();
        list->viewport()
            ->update(); // Unlike dataChanged, this leaves a name that is being typed alone.
        const int row =
            state.object() != nullptr ? static_cast<int>(state.index().value_or(0)) : -1;
        if (list->currentIndex().row() != row ||
            list->selectionModel()->hasSelection() != (row >= 0)) {
            list->selectionModel()->setCurrentIndex(model->index(row, Name),
                                                    QItemSelectionModel::ClearAndSelect |
                                                        QItemSelectionModel::Rows);
        }
        *isFollowing = false;
    });
    return list;
}

} // namespace voxcaliper::ui
