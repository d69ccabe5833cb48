#include "ui/widgets/widgets.h"

#include "engine/data/readable.h"

#include <QAbstractItemView>
#include <QApplication>
#include <QFile>
#include <QLabel>
#include <QLayout>
#include <QLineEdit>
#include <QPainter>
#include <QScrollArea>
#include <QStylePainter>
#include <QToolButton>

#include <QBoxLayout>
#include <cmath>

namespace voxcaliper::ui {

bool CompactCombo::event(QEvent* event) {
    // Any earlier, this would style its list, which each new parent would then style again.
    if (event->type() == QEvent::Polish) {
        setSizeAdjustPolicy(AdjustToMinimumContentsLengthWithIcon);
        setMinimumContentsLength(7);
    }
    return QComboBox::event(event);
}

void CompactCombo::paintEvent(QPaintEvent* event) {
    QStyleOptionComboBox look;
    initStyleOption(&look);
    const int room =
        style()
            ->subControlRect(QStyle::CC_ComboBox, &look, QStyle::SC_ComboBoxEditField, this)
            .width();
    look.currentText = fontMetrics().elidedText(currentText(), Qt::ElideMiddle, room);
    if (look.currentText == currentText()) {
        QComboBox::paintEvent(event);
        return;
    }
    QStylePainter painter(this);
    painter.drawComplexControl(QStyle::CC_ComboBox, look);
    painter.drawControl(QStyle::CE_ComboBoxLabel, look);
}

void CompactCombo::showPopup() {
    view()->setMinimumWidth(std::min(view()->sizeHintForColumn(0) + 24, window()->width()));
    QComboBox::showPopup();
}

QByteArray readResource(const QString& path) {
    QFile file(path);
    if (!file.open(QIODevice::ReadOnly)) {
        qFatal("The resource %s is not built in.", qPrintable(path));
    }
    return file.readAll();
}

QIcon icon(const QString& name) {
    // The application keeps them, since pixmaps must not outlive it.
    const QByteArray key = "icon." + name.toUtf8();
    if (const QVariant known = qApp->property(key); known.isValid()) {
        return known.value<QIcon>();
    }
    QIcon drawn(":/icons/" + name + ".svg");
    QPixmap faded(64, 64);
    faded.fill(Qt::transparent);
    QPainter painter(&faded);
    painter.setOpacity(0.3);
    drawn.paint(&painter, faded.rect());
    painter.end();
    drawn.addPixmap(faded, QIcon::Disabled);
    qApp->setProperty(key, drawn);
    return drawn;
}

QColor toColour(const std::array<double, 3>& rgb) {
    return {qRound(255 * rgb[0]), qRound(255 * rgb[1]), qRound(255 * rgb[2])};
}

QLabel* makeLabel(const QString& text, const char* role) {
    auto* label = new QLabel(text);
    label->setTextFormat(Qt::PlainText);
    label->setProperty("role", role);
    label->setWordWrap(QLatin1StringView(role) == "help" || QLatin1StringView(role) == "error");
    return label;
}

QToolButton* makeIconButton(const QString& iconName, const QString& toolTip) {
    auto* button = new QToolButton;
    button->setIcon(icon(iconName));
    button->setToolTip(toolTip);
    button->setAccessibleName(toolTip);
    button->setFocusPolicy(Qt::TabFocus);
    return button;
}

QComboBox* makeCombo(const QString& name) {
    auto* combo = new CompactCombo;
    combo->setObjectName(name);
    return combo;
}

QVBoxLayout* stackIn(QWidget* widget, int spacing) {
    auto* layout = new QVBoxLayout(widget);
    layout->setContentsMargins({});
    layout->setSpacing(spacing);
    return layout;
}

QWidget* labelled(const QString& label, QWidget* control) {
    auto* row = new QWidget;
    auto* layout = new QHBoxLayout(row);
    layout->setContentsMargins({});
    layout->addWidget(makeLabel(label), 1);
    layout->addWidget(control, 2);
    control->setAccessibleName(label);
    return row;
}

QToolButton* makeFold(const QString& title, QWidget* content, bool isOpen) {
    auto* fold = makeIconButton(isOpen ? "down" : "right", title);
    fold->setText(title);
    fold->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    fold->setCheckable(true);
    fold->setChecked(isOpen);
    if (!isOpen) {
        content->hide();
    }
    QObject::connect(fold, &QToolButton::toggled, content, [fold, content](bool open) {
        fold->setIcon(icon(open ? "down" : "right"));
        content->setVisible(open);
    });
    return fold;
}

QScrollArea* makeScrolling(QWidget* panel) {
    auto* area = new QScrollArea;
    panel->setObjectName("panel");
    panel->setAttribute(Qt::WA_StyledBackground);
    area->setWidget(panel);
    area->setWidgetResizable(true);
    area->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    area->setMinimumWidth(270);
    area->setFocusPolicy(Qt::NoFocus);
    return area;
}

void forgetTypedText(const QWidget* widget) {
    for (QLineEdit* field : widget->findChildren<QLineEdit*>()) {
        field->setModified(false);
    }
}

void discard(QWidget* widget) {
    forgetTypedText(widget); // Hiding a field would submit it, in the middle of the rebuild.
    widget->hide();
    widget->deleteLater();
}

void clearLayout(QLayout* layout) {
    while (const std::unique_ptr<QLayoutItem> item{layout->takeAt(0)}) {
        if (QWidget* widget = item->widget()) {
            discard(widget);
        }
    }
}

void submitTypedText(const QWidget& window) {
    if (auto* field = qobject_cast<QLineEdit*>(window.focusWidget())) {
        emit field->editingFinished();
    }
}

void setLook(QWidget* widget, const char* property, bool value) {
    if (widget->property(property).toBool() != value) {
        widget->setProperty(property, value);
        widget->style()->polish(widget);
        widget->update();
    }
}

QString formatNumber(double value, int digits) {
    if (std::isnan(value)) {
        return "\u2013";
    }
    if (std::isinf(value)) {
        return value < 0 ? "-\u221e" : "\u221e";
    }
    QLocale locale;
    locale.setNumberOptions(QLocale::OmitGroupSeparator);
    const bool isLarge = std::abs(value) >= std::pow(10, digits - 1) && std::abs(value) < 1e15;
    return isLarge ? locale.toString(value, 'f', 0) : locale.toString(value + 0.0, 'g', digits);
}

QString formatReadably(const NamedNumber& number) {
    return QString::fromStdString(readableText(number, QLocale().decimalPoint().toStdString()));
}

QString formatCell(const Column& column, std::size_t row, double factor) {
    const Cell cell = column.at(row);
    if (const auto* text = std::get_if<std::string>(&cell); text != nullptr && !text->empty()) {
        return QString::fromStdString(*text);
    }
    const double value = column.numberAt(row) * factor;
    return std::isnan(value) && !column.blank.empty() ? QString::fromStdString(column.blank)
                                                      : formatNumber(value, column.shownDigits);
}

QString onTwoLines(QString heading) {
    const qsizetype gap = heading.indexOf(' ', heading.size() / 3);
    return gap < 0 ? heading : heading.replace(gap, 1, '\n');
}

QString labelOf(const Column& column) {
    return QString::fromStdString(column.label.empty() ? column.key : column.label);
}

std::optional<double> parseNumber(const QString& text) {
    // Group separators are refused, or "1,5" would pass as fifteen in some locales.
    for (QLocale locale : {QLocale(), QLocale::c()}) {
        locale.setNumberOptions(QLocale::RejectGroupSeparator);
        bool isNumber = false;
        if (const double value = locale.toDouble(text, &isNumber);
            isNumber && std::isfinite(value)) {
            return value;
        }
    }
    return std::nullopt;
}

QString formatUnit(const std::string& unit) {
    return QString::fromStdString(unit).replace("um", "\u00b5m");
}

QString formatQuantity(double value, const std::string& unit, int digits) {
    return formatNumber(value, digits) +
           (unit.empty() || std::isnan(value) ? "" : ' ' + formatUnit(unit));
}

} // namespace voxcaliper::ui
