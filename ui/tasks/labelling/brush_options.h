#pragma once

#include <QLineEdit>

#include <functional>

namespace voxcaliper::ui {

class LabelState;

/// A number that the user may type.
class NumberField : public QLineEdit {
public:
    NumberField(const QString& name, const QString& label,
                const std::function<void(double)>& typed);

    /// Leaves what is being typed alone.
    void display(double value);
};

/// The label, the fields and a unit, in a row. The unit is its child named "unit".
QWidget* fieldRow(QWidget* label, const QList<QWidget*>& fields);
void showUnit(QWidget* row, const std::string& unit);

/// The size and shape of the brush and the eraser.
QWidget* makeBrushOptions(LabelState& state);
/// The values that painting is limited to.
QWidget* makeRangeOptions(LabelState& state);
/// What every tool does to other objects.
QWidget* makeOverlapOptions(LabelState& state);

} // namespace voxcaliper::ui
