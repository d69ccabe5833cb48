#include "ui/help/commands.h"

#include "ui/help/other_names.h"
#include "ui/session/session.h"
#include "ui/widgets/widgets.h"
#include <QLabel>
#include <QMainWindow>

#include <QApplication>
#include <QBoxLayout>
#include <QDialog>
#include <QHeaderView>
#include <QKeyEvent>
#include <QLineEdit>
#include <QMenuBar>
#include <QPushButton>
#include <QTreeWidget>

namespace voxcaliper::ui {

namespace {

QString shownText(const QAction& action) {
    return action.text().replace(QRegularExpression("&(.)"), "\\1").trimmed();
}

void collect(QMenu& menu, const QString& path, QList<MenuEntry>& entries) {
    emit menu.aboutToShow(); // Some fill themselves then.
    for (QAction* action : menu.actions()) {
        const QString own = path + ": " + shownText(*action);
        if (action->menu() != nullptr) {
            collect(*action->menu(), own, entries);
        } else if (!action->isSeparator() && action->isVisible()) {
            entries << MenuEntry{own, action};
        }
    }
}

/// Rows of a name, its keys and any other names that it is found by, under a field that narrows
/// them.
class KeyList : public QDialog {
public:
    KeyList(QWidget* parent, const QString& title, const QList<QStringList>& rows)
        : QDialog(parent), field_(new QLineEdit), list_(new QTreeWidget),
          nothing_(makeLabel(QObject::tr("Nothing has that name. Help > Glossary lists what other "
                                         "programs call our steps."),
                             "help")),
          rows_(rows) {
        setWindowTitle(title);
        resize(QSize(680, 480).boundedTo(parent->size()));
        field_->setObjectName("keys.search");
        field_->setPlaceholderText(QObject::tr("Type to search"));
        field_->setAccessibleName(title);
        list_->setObjectName("keys.list");
        list_->setColumnCount(2);
        list_->setHeaderHidden(true);
        list_->setRootIsDecorated(false);
        list_->setFocusPolicy(Qt::NoFocus);
        list_->header()->setStretchLastSection(false);
        list_->header()->setSectionResizeMode(0, QHeaderView::Stretch);
        list_->header()->setSectionResizeMode(1, QHeaderView::ResizeToContents);
        for (const QStringList& row : rows) {
            list_->addTopLevelItem(new QTreeWidgetItem(row.first(2)));
        }
        auto* column = new QVBoxLayout(this);
        column->addWidget(field_);
        column->addWidget(list_);
        column->addWidget(nothing_);
        connect(field_, &QLineEdit::textChanged, this, &KeyList::narrow);
        narrow({});
    }

    /// The index of the row that Enter or a click takes, or -1.
    int choose() {
        connect(field_, &QLineEdit::returnPressed, this, &QDialog::accept);
        connect(list_, &QTreeWidget::itemClicked, this, &QDialog::accept);
        return exec() == Accepted ? list_->currentIndex().row() : -1;
    }

protected:
    void keyPressEvent(QKeyEvent* event) override {
        if (QList<int>{Qt::Key_Up, Qt::Key_Down, Qt::Key_PageUp, Qt::Key_PageDown}.contains(
                event->key())) {
            static_cast<QObject*>(list_)->event(event);
            event->accept();
        } else {
            QDialog::keyPressEvent(event);
        }
    }

private:
    void narrow(const QString& typed) {
        const QStringList words = typed.split(' ', Qt::SkipEmptyParts);
        const auto fits = [&](const QString& text) {
            return std::ranges::all_of(words, [&](const QString& word) {
                return text.contains(word, Qt::CaseInsensitive);
            });
        };
        // Enter takes the row whose fitting name is shortest, since that is nearest to what was
        // typed.
        QTreeWidgetItem* best = nullptr;
        qsizetype shortest = std::numeric_limits<qsizetype>::max();
        for (int i = 0; const QStringList& texts : std::as_const(rows_)) {
            QStringList fitting = texts.mid(2);
            fitting.removeIf(std::not_fn(fits));
            std::ranges::stable_sort(fitting, {}, &QString::size);
            const bool isOwn = fits(texts[0] + ' ' + texts[1]);
            QTreeWidgetItem* row = list_->topLevelItem(i++);
            row->setHidden(!isOwn && fitting.isEmpty());
            row->setText(0,
                         isOwn || row->isHidden() ? texts[0] : texts[0] + "  (" + fitting[0] + ')');
            const QString name = isOwn ? texts[0].section(": ", -1) : fitting.value(0);
            constexpr qsizetype ofAPath = 1000;
            const qsizetype length = !words.isEmpty() && fits(name) ? name.size() : ofAPath;
            if (!row->isHidden() && length < shortest) {
                shortest = length;
                best = row;
            }
        }
        list_->setCurrentItem(best);
        nothing_->setVisible(best == nullptr);
    }

    QLineEdit* field_;
    QTreeWidget* list_;
    QLabel* nothing_;
    QList<QStringList> rows_;
};

} // namespace

QString MenuEntry::keys() const {
    QStringList all;
    for (const QKeySequence& keys : action->shortcuts()) {
        all << keys.toString(QKeySequence::NativeText);
    }
    return all.join(QObject::tr(" or "));
}

QList<MenuEntry> menuEntriesOf(const QMainWindow& window) {
    QList<MenuEntry> entries;
    for (const QAction* title : window.menuBar()->actions()) {
        collect(*title->menu(), shownText(*title), entries);
    }
    if (const auto* add = window.findChild<QPushButton*>("addStep"); add->isVisible()) {
        collect(*add->menu(), add->text(), entries);
    }
    return entries;
}

void askForCommand(QMainWindow& window, bool isForStep) {
    submitTypedText(window);
    QList<MenuEntry> entries = menuEntriesOf(window);
    entries.removeIf([=](const MenuEntry& entry) {
        return !entry.action->isEnabled() ||
               (isForStep && !entry.action->objectName().startsWith("add."));
    });
    const QMap<QString, QStringList> others = otherNames();
    QList<QStringList> rows;
    for (const MenuEntry& entry : std::as_const(entries)) {
        rows << QStringList{entry.path, entry.keys()} +
                    others.value(shownText(*entry.action).remove(QChar(0x2026)));
    }
    const int chosen =
        KeyList(&window, isForStep ? QObject::tr("Add step") : QObject::tr("Commands"), rows)
            .choose();
    if (QAction* action = entries.value(chosen).action) {
        action->trigger();
    }
}

void showShortcuts(QMainWindow& window) {
    const auto row = [](const char* effect, const char* gesture) {
        return QStringList{QObject::tr(effect), QObject::tr(gesture)};
    };
    QList<QStringList> rows{row("Step through slices, or zoom a 2D image", "Wheel, Up or Down"),
                            row("Zoom", "Right-drag, Ctrl+wheel, + or -"),
                            row("Pan", "Middle-drag or Space+drag"),
                            row("Set the crosshair", "Click or Shift+move"),
                            row("Turn the 3D view", "Drag or arrow keys"),
                            row("Maximise a view, or restore it", "Double-click or M"),
                            row("Remove from a painted object", "Alt+stroke"),
                            row("Finish a polygon", "Enter"),
                            row("Give up a gesture, or cancel the work", "Esc")};
    for (const MenuEntry& entry : menuEntriesOf(window)) {
        if (!entry.keys().isEmpty()) {
            rows << QStringList{entry.path, entry.keys()};
        }
    }
    KeyList(&window, QObject::tr("Mouse and keys"), rows).exec();
}

} // namespace voxcaliper::ui
