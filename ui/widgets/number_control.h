#pragma once

#include "engine/graph/param.h"

#include <QWidget>

class QLabel;
class QLineEdit;
class QSlider;
class QToolButton;

namespace voxcaliper::ui {

class LevelHistogram;
class Session;

/// A slider whose drags are single undo steps, and which the wheel leaves to scroll its panel.
QSlider* makeSlider(Session& session, const QString& name);

/// A number's slider, typed field, unit and reset. They are named NAME, NAME.field and NAME.reset.
class NumberControl : public QWidget {
    Q_OBJECT

public:
    NumberControl(Session& session, const QString& name, const QString& label);

    void display(double value, bool isAutomatic, const Suggestion& suggestion,
                 const std::string& unit);

signals:
    /// Nothing asks for the automatic value.
    void edited(std::optional<double> value);
    /// Typed with px after it.
    void editedInPixels(double pixels);

private:
    void takeTypedText();

    Session& session_;
    QString label_;
    QSlider* slider_;
    QLineEdit* field_;
    QLabel* unit_;
    QToolButton* reset_;
    LevelHistogram* histogram_ = nullptr;
    /// The slider's position 0 in steps, and the step.
    double first_ = 0;
    double step_ = 1;
    bool isLogarithmic_ = false;
};

} // namespace voxcaliper::ui
