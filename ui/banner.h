#pragma once

#include <QFrame>

class QTextEdit;

namespace voxcaliper::ui {

class Session;

/// Errors and notices; hidden when there are none.
class Banner : public QFrame {
    Q_OBJECT

public:
    explicit Banner(Session& session);

    /// Empty when nothing is shown.
    QString text() const;

private:
    void refresh();

    QTextEdit* text_;
    /// About the last thing that the user did; it goes with the next result.
    QString message_;
    bool isError_ = false;
    /// About the result on show.
    QString notices_;
    QString dismissed_;
    /// About the open work as a whole.
    QStringList warnings_;
};

} // namespace voxcaliper::ui
