#include "tests/support/monkey.h"

#include "ui/help/commands.h"

#include <QAbstractButton>
#include <QAbstractItemView>
#include <QAbstractSlider>
#include <QAction>
#include <QComboBox>
#include <QDrag>
#include <QFileDialog>
#include <QLineEdit>
#include <QLoggingCategory>
#include <QPointer>
#include <QScrollArea>
#include <QThread>
#include <QWindow>

namespace voxcaliper::testing {

namespace {

Q_LOGGING_CATEGORY(monkeyLog, "monkey", QtInfoMsg)

QWidget* askingWidget() {
    QWidget* popup = QApplication::activePopupWidget();
    return popup != nullptr ? popup : QApplication::activeModalWidget();
}

QList<QWidget*> controlsIn(QWidget& top) {
    QList<QWidget*> controls = top.findChildren<QWidget*>();
    controls.removeIf([&](const QWidget* widget) {
        const bool isControl =
            std::ranges::any_of(std::array{"QAbstractButton", "QAbstractSlider", "QComboBox",
                                           "QLineEdit", "QAbstractItemView", "QSplitterHandle"},
                                [&](const char* type) { return widget->inherits(type); }) ||
            (widget->children().isEmpty() && !widget->inherits("QLabel"));
        return !isControl || !widget->isVisible() || !widget->isEnabled() ||
               widget->window() != &top;
    });
    return controls << &top;
}

void scrollTo(QWidget& widget) {
    for (QWidget* above = widget.parentWidget(); above != nullptr; above = above->parentWidget()) {
        if (auto* area = qobject_cast<QScrollArea*>(above)) {
            area->ensureWidgetVisible(&widget);
        }
    }
}

} // namespace

Monkey::Monkey(Driver& driver, QStringList files, quint32 seed)
    : driver_(driver), files_(std::move(files)), random_(seed) {}

void Monkey::play(int actions) {
    actionsLeft_ = actions;
    QTimer::singleShot(0, this, &Monkey::takeTurn);
    loop_.exec();
}

// An action that opens a dialog returns only once later ones have closed it.
void Monkey::takeTurn() {
    if (actionsLeft_ == 0) {
        QDrag::cancel(); // Dragged text waits in a loop of its own, as a dialog does.
    }
    QWidget* asking = askingWidget();
    if (actionsLeft_ == 0 && asking == nullptr && busyLevel_ < 0) {
        loop_.quit();
        return;
    }
    QTimer::singleShot(below(8) == 0 ? 40 : 2, this, &Monkey::takeTurn);
    const int level = QThread::currentThread()->loopLevel();
    if (level <= busyLevel_) {
        return;
    }
    const int outerLevel = std::exchange(busyLevel_, level);
    if (actionsLeft_ > 0) {
        --actionsLeft_;
        QList<QWidget*> windows = QApplication::topLevelWidgets();
        windows.removeIf(
            [](QWidget* one) { return !one->isVisible() || !one->inherits("QDialog"); });
        act(asking != nullptr                     ? *asking
            : !windows.isEmpty() && below(2) == 0 ? *oneOf(windows)
                                                  : driver_.window());
    } else if (asking != nullptr) {
        asking->close();
    }
    busyLevel_ = outerLevel;
}

void Monkey::act(QWidget& top) {
    const int chance = below(100);
    const bool isMain = &top == &driver_.window();
    const QList<QWidget*> views = driver_.views().visibleViews();
    if (top.inherits("QFileDialog")) {
        answer(top);
    } else if (!isMain && chance < 15) {
        note("close", top.metaObject()->className());
        top.close();
    } else if (isMain && chance < 12) {
        runCommand();
    } else if (isMain && chance < 40 && !views.isEmpty()) {
        gesture(*oneOf(views));
    } else if (chance >= 83) {
        pressKey(top);
    } else {
        use(*oneOf(controlsIn(top)));
    }
}

void Monkey::answer(QWidget& fileDialog) {
    const bool saves =
        qobject_cast<QFileDialog*>(&fileDialog)->acceptMode() == QFileDialog::AcceptSave;
    const QString path = saves ? driver_.pathOf(QString("saved%1").arg(below(4))) : oneOf(files_);
    note("answer", path);
    const QPointer<QFileDialog> dialog = qobject_cast<QFileDialog*>(&fileDialog);
    Driver::enterPath(fileDialog, path);
    if (dialog && dialog->isVisible()) {
        dialog->close();
    } else if (dialog && saves && !dialog->selectedFiles().isEmpty()) {
        files_ << dialog->selectedFiles();
    }
}

void Monkey::runCommand() {
    QList<ui::MenuEntry> entries = ui::menuEntriesOf(driver_.window());
    entries.removeIf([](const ui::MenuEntry& entry) { return !entry.action->isEnabled(); });
    const ui::MenuEntry entry = oneOf(entries);
    // Changes of file and task are a few entries among a hundred, and matter most.
    const auto often = oneOf<QString>({"open", "addLayer", "undo", "undo", "redo"});
    QAction* action = below(4) == 0 ? driver_.window().findChild<QAction*>("action." + often)
                                    : entry.action.get();
    note("command", action->text());
    if (action->isEnabled()) {
        action->trigger();
    }
}

void Monkey::use(QWidget& control) {
    scrollTo(control);
    if (auto* field = qobject_cast<QLineEdit*>(&control)) {
        const auto text = oneOf<QString>({"", "0", "1", "2", "3", "7", "0.5", "0,25", "-1", "40",
                                          "1e9", "1e-9", "1e308", "nan", "<b>a", "=1+1", "%1"});
        note("type", field->objectName() + ' ' + text);
        field->setFocus();
        field->selectAll();
        field->insert(text);
        field->setModified(true);
        if (below(5) > 0) {
            QTest::keyClick(field, Qt::Key_Return);
        }
    } else if (control.inherits("QAbstractButton") || control.inherits("QComboBox")) {
        note("click", control.objectName() + ' ' + control.property("text").toString());
        QTest::mouseClick(control.window()->windowHandle(), Qt::LeftButton, {}, pointIn(control));
    } else {
        gesture(control);
    }
}

void Monkey::gesture(QWidget& widget) {
    const QPointer<QWindow> window = widget.window()->windowHandle();
    const QList<QPoint> path{pointIn(widget), pointIn(widget), pointIn(widget)};
    const auto button =
        below(5) > 0 ? Qt::LeftButton : oneOf<Qt::MouseButton>({Qt::RightButton, Qt::MiddleButton});
    const auto modifier = below(5) > 0
                              ? Qt::NoModifier
                              : oneOf<Qt::KeyboardModifier>(
                                    {Qt::ShiftModifier, Qt::ControlModifier, Qt::AltModifier});
    const auto kind = oneOf<QString>({"click", "click", "drag", "drag", "drag", "wheel", "double"});
    note(kind, QDebug::toString(&widget) + QDebug::toString(path) + QDebug::toString(button) +
                   QDebug::toString(modifier));
    if (kind == "wheel") {
        QTest::wheelEvent(window, path[0], {0, 120 * oneOf<int>({-5, -1, 1, 5})}, {}, modifier);
    } else if (kind == "double") {
        QTest::mouseDClick(window, button, modifier, path[0]);
    } else {
        QTest::mousePress(window, button, modifier, path[0]);
        for (int i = 1; i < path.size() && kind == "drag" && window; ++i) {
            QTest::mouseMove(window, path[i]);
            if (below(10) == 0 && window && askingWidget() == nullptr) {
                pressKey(driver_.window()); // Keys also come while a button is down.
            }
        }
        if (window) {
            QTest::mouseRelease(window, button, modifier, kind == "drag" ? path.back() : path[0]);
        }
    }
}

void Monkey::pressKey(QWidget& top) {
    const QString keys =
        oneOf(QString("1 2 3 4 5 6 7 8 9 0 3 4 L W T X G N I K D M R S C [ ] - "
                      "Return Return Esc Del Backspace Tab Space Up Down Left Right "
                      "PgUp PgDown Home End Ctrl+Z Ctrl+Z Ctrl+Shift+Z")
                  .split(' '));
    note("key", keys);
    const QKeyCombination combination = QKeySequence(keys)[0];
    if (askingWidget() == nullptr && !top.isActiveWindow()) {
        top.activateWindow();
    }
    QTest::keyClick(top.windowHandle(), combination.key(), combination.keyboardModifiers());
}

QPoint Monkey::pointIn(const QWidget& widget) {
    const int x = below(std::max(1, widget.width()));
    const QPoint point =
        widget.mapTo(widget.window(), QPoint(x, below(std::max(1, widget.height()))));
    // QtTest takes the origin to mean the centre, and warns of points outside.
    return {std::clamp(point.x(), 1, std::max(1, widget.window()->width() - 1)),
            std::clamp(point.y(), 0, widget.window()->height() - 1)};
}

void Monkey::note(const QString& kind, const QString& details) {
    ++tally_[kind];
    qCDebug(monkeyLog).noquote() << actionsLeft_ << kind << details;
}

} // namespace voxcaliper::testing
