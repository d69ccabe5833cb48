#pragma once

#include "tests/support/driver.h"

#include <QRandomGenerator>

namespace voxcaliper::testing {

/// Clicks, drags, types and picks commands at random, through the window system's own path, and
/// without waiting for results. It answers file dialogs only with paths in the driver's folder.
/// QT_LOGGING_RULES=monkey.debug=true prints each action.
class Monkey : public QObject {
public:
    Monkey(Driver& driver, QStringList files, quint32 seed);

    /// Returns with no dialog or menu open.
    void play(int actions);
    /// How often each kind of action was taken.
    const QMap<QString, int>& tally() const { return tally_; }

private:
    void takeTurn();
    void act(QWidget& top);
    void answer(QWidget& fileDialog);
    void runCommand();
    void use(QWidget& control);
    void gesture(QWidget& widget);
    void pressKey(QWidget& top);
    void note(const QString& kind, const QString& details);

    int below(qsizetype count) { return random_.bounded(static_cast<int>(count)); }
    template <class T>
    T oneOf(const QList<T>& all) {
        return all[below(all.size())];
    }
    /// In the coordinates of its window.
    QPoint pointIn(const QWidget& widget);

    Driver& driver_;
    QStringList files_;
    QRandomGenerator random_;
    QMap<QString, int> tally_;
    int actionsLeft_ = 0;
    /// Of the event loop in which the innermost unfinished action began.
    int busyLevel_ = -1;
    QEventLoop loop_;
};

} // namespace voxcaliper::testing
