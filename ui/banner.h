#pragma once

#include <QFrame>

class QLabel;

namespace voxcaliper::ui {

class Session;

/// Errors and notices. It floats over the top of its parent, so that the views never jump.
class Banner : public QFrame {
    Q_OBJECT

public:
    Banner(Session& session, QWidget* parent);

    void floatOver(QWidget* parent);
    /// Empty when nothing is shown.
    QString text() const;

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void refresh();

    QLabel* label_;
    /// About the last thing that the user did; it goes with the next result.
    QString message_;
    bool isError_ = false;
    /// About the result on show.
    QString notices_;
    QString dismissed_;
};

} // namespace voxcaliper::ui
