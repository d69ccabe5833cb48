#pragma once

#include <QFrame>

#include <functional>

class QTextEdit;
class QVBoxLayout;

namespace voxcaliper::ui {

class Session;

/// Errors, questions and notices; hidden when there are none.
class Banner : public QFrame {
    Q_OBJECT

public:
    explicit Banner(Session& session);

    /// Empty when nothing is shown.
    QString text() const;

signals:
    void calibrationWanted();
    void cropWanted();

private:
    void refresh();
    /// A button under the message, until the next one. They are named banner.answer.INDEX.
    void offer(const QString& label, const std::function<void()>& act);

    const Session& session_;
    QTextEdit* text_;
    QVBoxLayout* answers_;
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
