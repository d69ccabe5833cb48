#include "ui/tasks/labelling/label_panel.h"

#include "kernels/runtime/error.h"
#include "ui/session/session.h"
#include "ui/tasks/labelling/brush_options.h"
#include "ui/tasks/labelling/label_state.h"
#include "ui/tasks/labelling/segment_list.h"
#include "ui/widgets/widgets.h"

#include <QAction>
#include <QBoxLayout>
#include <QLabel>
#include <QListWidget>
#include <QToolButton>

namespace voxcaliper::ui {

namespace {

struct ListButton {
    const char* name;
    const char* iconName;
    QString toolTip;
    std::function<void()> run;
};

/// Its first item is the row of the heading.
QLayout* headedList(const QString& heading, QAbstractItemView* list,
                    const std::vector<ListButton>& buttons) {
    auto* header = new QHBoxLayout;
    header->setSpacing(0);
    header->addWidget(makeLabel(heading, "heading"), 1);
    for (const ListButton& own : buttons) {
        QToolButton* button = makeIconButton(own.iconName, own.toolTip);
        button->setObjectName(own.name);
        QObject::connect(button, &QToolButton::clicked, list, own.run);
        header->addWidget(button);
    }
    list->setProperty("role", "dense");
    list->setAccessibleName(heading);

    list->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    list->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);

    auto* column = new QVBoxLayout;
    column->setSpacing(0);
    column->addLayout(header);
    column->addWidget(list, 1);
    return column;
}

/// Rows stay the same objects, so that one may be edited, or in the middle of a click.
void showRows(QListWidget& list, const std::vector<std::pair<std::string, Rgb>>& rows,
              int current) {
    const QSignalBlocker blocker(list);
    while (list.count() > std::ssize(rows)) {
        delete list.item(list.count() - 1);
    }
    for (int row = 0; const auto& [name, colour] : rows) {
        if (row == list.count()) {
            list.addItem(QString());
            list.item(row)->setFlags(list.item(row)->flags() | Qt::ItemIsEditable);
        }
        QListWidgetItem* item = list.item(row++);
        item->setText(QString::fromStdString(name));
        // A new icon would reset what is being typed.
        if (item->data(Qt::UserRole) != toColour(colour)) {
            item->setData(Qt::UserRole, toColour(colour));
            item->setIcon(swatchOf(colour));
        }
    }
    if (list.currentRow() != current || list.selectedItems().isEmpty() != (current < 0)) {
        list.setCurrentRow(current, QItemSelectionModel::ClearAndSelect);
    }
}

} // namespace

LabelPanel::LabelPanel(Session& session, LabelState& state)
    : session_(session), state_(state), classes_(new QListWidget), classPart_(makeClasses()),
      options_(new QVBoxLayout), hint_(makeLabel({}, "help")) {
    hint_->setObjectName("label.hint");
    QVBoxLayout* layout = stackIn(this, 4);
    layout->addWidget(classPart_);
    layout->addLayout(makeObjects(), 1);
    layout->addWidget(hint_);
    layout->addLayout(options_);
    layout->addWidget(makeOverlapOptions(state));
    connect(&state, &LabelState::changed, this, &LabelPanel::refresh);
}

void LabelPanel::addOptions(QWidget* options) {
    options_->addWidget(options);
    options->hide();
}

void LabelPanel::addCommand(QAction* action) {
    auto* button = new QToolButton;
    button->setDefaultAction(action);
    button->setObjectName(action->objectName().replace("action.", "label."));
    button->setToolButtonStyle(Qt::ToolButtonTextOnly);
    button->setFocusPolicy(Qt::TabFocus);
    commands_->insertWidget(commands_->count() - 2, button);
}

QWidget* LabelPanel::makeClasses() {
    classes_->setFixedHeight(72);
    classes_->setObjectName("label.classes");
    classes_->setEditTriggers(QListWidget::DoubleClicked | QListWidget::EditKeyPressed);
    const auto choose = [this] {
        if (const int row = classes_->currentRow(); row >= 0) {
            state_.chooseCategory(
                session_.document().attached.get<Classes>().categories.at(row).id);
        }
    };
    connect(classes_, &QListWidget::clicked, this, choose);
    connect(classes_, &QListWidget::itemSelectionChanged, this, choose);
    connect(classes_, &QListWidget::itemChanged, this, [this](const QListWidgetItem* item) {
        renameClass(classes_->row(item), item->text());
    });
    const auto remove = [this] {
        if (const Category* category = state_.category()) {
            session_.edit(tr("Remove class"), [id = category->id](Document& document) {
                removeCategory(document, id);
            });
        }
    };
    const auto recolour = [this] {
        if (const Category* category = state_.category()) {
            askForColour(state_, *category, this);
        }
    };
    auto* part = new QWidget;
    stackIn(part, 0)->addLayout(
        headedList(tr("CLASSES"), classes_,
                   {{"label.addClass", "add", tr("Add a class. Double-click a class to rename it."),
                     [this] { addClass(); }},
                    {"label.colour", "colour", tr("Change the class's colour"), recolour},
                    {"label.removeClass", "close", tr("Remove the class"), remove}}));
    return part;
}

QLayout* LabelPanel::makeObjects() {
    QTreeView* list = makeSegmentList(session_, state_);
    list->setMinimumHeight(150);
    QLayout* column = headedList(
        tr("SEGMENTS"), list,
        {{"label.new", "add", tr("Start a new segment (N)"), [this] { state_.startNew(); }},
         {"label.delete", "close", tr("Delete the segment (Delete)"),
          [this] { state_.removeObject(); }}});
    commands_ = qobject_cast<QBoxLayout*>(column->itemAt(0)->layout());
    return column;
}

QString LabelPanel::hint() const {
    const QString partition =
        tr("A stroke adds to the object that it starts in. Press N for a new one.");
    const Geometry& grid = state_.grid();
    if (state_.object() == nullptr || !state_.isReady() || state_.labelling().size != grid.size) {
        return state_.isPartition() ? partition
                                    : tr("The next click or stroke starts a new segment.");
    }
    QStringList sentences;
    if (grid.isVolume()) {
        const SegmentMeasures own = state_.measuresOf(state_.index().value_or(0));
        sentences << (grid.isAnatomical ? tr("Its longest axial diameter is %1.")
                                        : tr("Its longest diameter in a slice is %1."))
                         .arg(formatReadably({{}, {}, own.longestInSlice, grid.unit}));
        if (own.isOnBorder) {
            sentences << tr("It reaches the border of the image, so it may be cut off.");
        }
    }
    sentences << (state_.isMask() ? tr("Tools change the mask, and later steps use the result.")
                  : state_.isPartition() ? partition
                                         : tr("Tools add to it. Press N for a new segment."));
    return sentences.join(' ');
}

void LabelPanel::addClass() {
    std::string id;
    session_.edit(tr("Add class"), [&](Document& document) {
        auto& classes = document.attached.change<Classes>();
        for (std::size_t known = classes.categories.size(), number = known + 1;
             classes.categories.size() == known; ++number) {
            id = classes.idFor("class " + std::to_string(number));
        }
    });
    state_.chooseCategory(id);
    classes_->editItem(classes_->currentItem());
}

void LabelPanel::renameClass(int row, const QString& name) {
    session_.edit(tr("Rename class"), [row,
                                       typed = name.trimmed().toStdString()](Document& document) {
        std::vector<Category>& all = document.attached.change<Classes>().categories;
        if (typed != all.at(row).name &&
            (typed.empty() || std::ranges::count(all, typed, &Category::name) > 0)) {
            throw Error("Each class needs a name of its own. Type one that no other class has.");
        }
        all.at(row).name = typed;
    });
}

void LabelPanel::refresh() {
    classPart_->setVisible(state_.hasClasses());
    hint_->setText(hint());
    if (!state_.hasClasses()) {
        return;
    }
    const Classes& classes = state_.segments().classes;
    std::vector<std::pair<std::string, Rgb>> rows;
    rows.reserve(classes.categories.size());
    for (const Category& category : classes.categories) {
        rows.emplace_back(category.name, category.colour);
    }
    const Category* chosen = state_.category();
    showRows(*classes_, rows,
             chosen != nullptr ? static_cast<int>(chosen - classes.categories.data()) : -1);
}

} // namespace voxcaliper::ui
