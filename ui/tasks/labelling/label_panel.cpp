#include "ui/tasks/labelling/label_panel.h"

#include "kernels/runtime/error.h"
#include "ui/session/session.h"
#include "ui/tasks/labelling/label_state.h"
#include "ui/widgets/widgets.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QColorDialog>
#include <QLabel>
#include <QListWidget>
#include <QSlider>
#include <QToolButton>

namespace voxcaliper::ui {

namespace {

struct ListButton {
    const char* name;
    const char* iconName;
    QString toolTip;
    std::function<void()> run;
};

QLayout* headedList(const QString& heading, QListWidget* list,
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
    list->setUniformItemSizes(true);
    list->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    list->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    list->setMinimumSize(110, 130);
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
        list.item(row)->setText(QString::fromStdString(name));
        QPixmap swatch(12, 12);
        swatch.fill(toColour(colour));
        QIcon untinted(swatch);
        untinted.addPixmap(swatch, QIcon::Selected);
        list.item(row++)->setIcon(untinted);
    }
    if (list.currentRow() != current || list.selectedItems().isEmpty() != (current < 0)) {
        list.setCurrentRow(current, QItemSelectionModel::ClearAndSelect);
    }
}

} // namespace

LabelPanel::LabelPanel(Session& session, LabelState& state)
    : session_(session), state_(state), classes_(new QListWidget), objects_(new QListWidget) {
    auto* lists = new QHBoxLayout;
    lists->addLayout(makeClasses(), 1);
    lists->addLayout(makeObjects(), 1);
    QVBoxLayout* layout = stackIn(this, 4);
    layout->addLayout(lists, 1);
    layout->addLayout(makeBrush());
    connect(&state, &LabelState::changed, this, &LabelPanel::refresh);
    connect(&session, &Session::previewChanged, this, refreshBrush_);
}

QLayout* LabelPanel::makeClasses() {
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
    return headedList(
        tr("CLASSES"), classes_,
        {{"label.addClass", "add", tr("Add a class. Double-click a class to rename it."),
          [this] { addClass(); }},
         {"label.colour", "colour", tr("Change the class's colour"), [this] { askForColour(); }},
         {"label.removeClass", "close", tr("Remove the class"), remove}});
}

QLayout* LabelPanel::makeObjects() {
    objects_->setObjectName("label.objects");
    objects_->setEditTriggers(QListWidget::NoEditTriggers);
    connect(objects_, &QListWidget::itemSelectionChanged, this, [this] {
        const int row = objects_->selectedItems().isEmpty() ? -1 : objects_->currentRow();
        state_.select(row < 0 ? std::nullopt : std::optional<std::size_t>(row));
    });
    return headedList(tr("OBJECTS"), objects_,
                      {{"label.new", "add", tr("Start a new object (N)"),
                        [this] { state_.select(std::nullopt); }},
                       {"label.delete", "close", tr("Delete the object (Delete)"),
                        [this] { state_.removeObject(); }}});
}

QLayout* LabelPanel::makeBrush() {
    using Brush = LabelState::Brush;
    QLabel* heading = makeLabel({}, "heading");
    auto* radius = new QSlider(Qt::Horizontal);
    radius->setObjectName("label.radius");
    radius->setAccessibleName(tr("Brush radius"));
    radius->setRange(0, LabelState::largestRadius / 3);
    connect(radius, &QSlider::valueChanged, this,
            [this](int value) { state_.changeBrush([&](Brush& brush) { brush.radius = value; }); });
    auto* column = new QVBoxLayout;
    column->setContentsMargins(0, 5, 0, 0);
    column->setSpacing(5);
    column->addWidget(heading);
    column->addWidget(radius);
    const auto addBox = [&](const QString& name, const QString& text, bool Brush::* flag) {
        auto* box = new QCheckBox(text);
        box->setObjectName(name);
        connect(box, &QCheckBox::clicked, this, [this, flag](bool on) {
            state_.changeBrush([&](Brush& brush) { brush.*flag = on; });
        });
        column->addWidget(box);
        return box;
    };
    QCheckBox* lock = addBox("label.lock", tr("Lock other objects"), &Brush::locksOthers);
    QCheckBox* sphere = addBox("label.sphere", tr("Sphere"), &Brush::isSphere);
    QLabel* hint = makeLabel({}, "help");
    hint->setMinimumHeight(32);
    hint->setAlignment(Qt::AlignTop);
    column->addWidget(hint);
    refreshBrush_ = [=, this] {
        const Brush& brush = state_.brush();
        const QSignalBlocker blocker(radius);
        heading->setText(tr("BRUSH RADIUS  %1 px").arg(brush.radius));
        radius->setValue(brush.radius);
        lock->setChecked(brush.locksOthers);
        sphere->setChecked(brush.isSphere);
        sphere->setVisible(session_.preview() && session_.preview()->storedGrid.isVolume());
        hint->setText(state_.object() != nullptr ? tr("Strokes add to the selected object; hold "
                                                      "Alt to remove. Press N for a new object.")
                                                 : tr("The next stroke starts a new object."));
    };
    return column;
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

void LabelPanel::askForColour() {
    const Category* category = state_.category();
    if (category == nullptr) {
        return;
    }
    const auto row = category - session_.document().attached.get<Classes>().categories.data();
    if (const QColor colour = QColorDialog::getColor(toColour(category->colour), this);
        colour.isValid()) {
        session_.edit(tr("Class colour"), [&](Document& document) {
            document.attached.change<Classes>().categories.at(row).colour = {
                colour.red() / 255.0, colour.green() / 255.0, colour.blue() / 255.0};
        });
    }
}

void LabelPanel::refresh() {
    const auto& classes = session_.document().attached.get<Classes>();
    std::vector<std::pair<std::string, Rgb>> rows;
    rows.reserve(classes.categories.size());
    for (const Category& category : classes.categories) {
        rows.emplace_back(category.name, category.colour);
    }
    const Category* chosen = state_.category();
    showRows(*classes_, rows,
             chosen != nullptr ? static_cast<int>(chosen - classes.categories.data()) : -1);
    rows.clear();
    for (const std::string& name : state_.labelling().names(classes)) {
        const Annotation& object = state_.labelling().objects[rows.size()];
        rows.emplace_back(name + (object.isCrowd ? ", crowd" : ""),
                          classes.find(object.category)->colour);
    }
    showRows(*objects_, rows,
             state_.object() != nullptr ? static_cast<int>(state_.index().value_or(0)) : -1);
    refreshBrush_();
}

} // namespace voxcaliper::ui
