#pragma once

#include <QComboBox>

#include "engine/data/table.h"
#include <array>
#include <optional>

class QColor;
class QIcon;
class QLabel;
class QLayout;
class QScrollArea;
class QToolButton;
class QVBoxLayout;
class QWidget;

/// Small pieces that every panel uses.
namespace voxcaliper::ui {

/// Long entries do not widen it: it shortens the one on show, and its list has them whole.
class CompactCombo : public QComboBox {
public:
    bool event(QEvent* event) override;
    void showPopup() override;

protected:
    void paintEvent(QPaintEvent* event) override;
};

QByteArray readResource(const QString& path);
QIcon icon(const QString& name);
/// From red, green and blue of 0 to 1.
QColor toColour(const std::array<double, 3>& rgb);

/// Shows text as it is, never as markup. `role` picks a look from the style sheet.
QLabel* makeLabel(const QString& text = {}, const char* role = nullptr);
QToolButton* makeIconButton(const QString& iconName, const QString& toolTip);
/// A `CompactCombo`.
QComboBox* makeCombo(const QString& name);
/// A column with no margins.
QVBoxLayout* stackIn(QWidget* widget, int spacing);
/// A row with the label before the control.
QWidget* labelled(const QString& label, QWidget* control);
/// A button that shows and hides the content.
QToolButton* makeFold(const QString& title, QWidget* content, bool isOpen);
/// Lets a side panel scroll on a small screen.
QScrollArea* makeScrolling(QWidget* panel);
/// Deletes the widgets once their own handlers have returned.
void clearLayout(QLayout* layout);
/// The same for one widget.
void discard(QWidget* widget);
/// What is half typed in its fields is then not submitted when they lose the focus.
void forgetTypedText(const QWidget* widget);
/// As if Enter were pressed in the field that has the focus, if any.
void submitTypedText(const QWidget& window);
/// Sets a property that the style sheet selects on.
void setLook(QWidget* widget, const char* property, bool value);

/// In the user's locale, with at most `digits` significant digits after the whole part.
QString formatNumber(double value, int digits = 4);
/// As people write it, with its unit, in the user's locale.
QString formatReadably(const NamedNumber& number);
/// Without its unit.
QString formatCell(const Column& column, std::size_t row, double factor = 1);
/// A heading of several words, broken near its middle.
QString onTwoLines(QString heading);
/// Its label, or else its key.
QString labelOf(const Column& column);

/// Takes the user's decimal mark or a point.
std::optional<double> parseNumber(const QString& text);
QString formatUnit(const std::string& unit);
/// A number and, after a space, its unit if it has one.
QString formatQuantity(double value, const std::string& unit, int digits = 4);

} // namespace voxcaliper::ui
