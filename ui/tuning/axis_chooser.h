#pragma once

#include "engine/tuning/axes.h"

#include <QWidget>

class QComboBox;
class QLineEdit;

namespace voxcaliper::ui {

class Session;

/// One axis of a sweep: a parameter, and the ends of its range. They are named NAME, NAME.from and
/// NAME.to.
class AxisChooser : public QWidget {
    Q_OBJECT

public:
    /// STEP.KEY and its label.
    using Choices = std::vector<std::pair<std::string, QString>>;

    AxisChooser(Session& session, const QString& name, const QString& label);

    /// Keeps the user's choice if it is among them, and otherwise takes `usual` or the first.
    void offer(const Choices& choices, const std::string& usual);
    void forgetChoice() { chosen_.reset(); }
    /// Shows the ends that were used where none is typed.
    void display(const SweepAxis* used);
    /// Its name is empty for none.
    const SweepRange& range() const { return range_; }

signals:
    void changed();

private:
    void choose(const std::string& name);

    QComboBox* parameter_;
    std::array<QLineEdit*, 2> ends_{};
    Choices choices_;
    std::optional<std::string> chosen_;
    SweepRange range_;
};

} // namespace voxcaliper::ui
