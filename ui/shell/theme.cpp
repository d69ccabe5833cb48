#include "ui/shell/theme.h"

#include "ui/widgets/widgets.h"

#include <QApplication>
#include <QFont>
#include <QMap>
#include <QPalette>
#include <QProxyStyle>

namespace voxcaliper::ui {

namespace {

class Style : public QProxyStyle {
public:
    Style() : QProxyStyle("Fusion") {}

    int styleHint(StyleHint hint, const QStyleOption* option, const QWidget* widget,
                  QStyleHintReturn* result) const override {
        if (hint == SH_Slider_AbsoluteSetButtons) {
            return Qt::LeftButton; // A click on the groove moves the handle there.
        }
        // Scrolling a panel must not change the choices that pass under the pointer.
        if (hint == SH_DialogButtonBox_ButtonsHaveIcons ||
            hint == SH_ComboBox_AllowWheelScrolling) {
            return 0;
        }
        return QProxyStyle::styleHint(hint, option, widget, result);
    }

    // Qt's own arrows are black, which a dark theme hides.
    QIcon standardIcon(StandardPixmap which, const QStyleOption* option,
                       const QWidget* widget) const override {
        const QMap<StandardPixmap, QString> arrows{{SP_ArrowBack, "left"},
                                                   {SP_ArrowForward, "right"},
                                                   {SP_FileDialogToParent, "up"},
                                                   {SP_ToolBarHorizontalExtensionButton, "more"}};
        return arrows.contains(which) ? icon(arrows[which])
                                      : QProxyStyle::standardIcon(which, option, widget);
    }
};

QMap<QString, QString> coloursOf(Theme theme) {
    if (theme == Theme::Dark) {
        return {{"window", "#14171c"}, {"panel", "#1b1f26"},  {"card", "#21262e"},
                {"raised", "#2d343f"}, {"line", "#323a46"},   {"text", "#e3e8ef"},
                {"muted", "#94a0b0"},  {"accent", "#2f9fb3"}, {"error", "#ff8d85"},
                {"notice", "#2b3340"}, {"alarm", "#542a2d"},  {"answer", "#63d2e4"}};
    }
    return {{"window", "#fbfcfd"}, {"panel", "#eff2f5"},  {"card", "#ffffff"},
            {"raised", "#dfe5eb"}, {"line", "#ccd4dd"},   {"text", "#1c232c"},
            {"muted", "#5b6776"},  {"accent", "#177f93"}, {"error", "#b3261e"},
            {"notice", "#e0edf5"}, {"alarm", "#fadcd9"},  {"answer", "#0f6b7d"}};
}

} // namespace

void applyTheme(Theme theme) {
    const QMap<QString, QString> colours = coloursOf(theme);
    QString sheet = readResource(":/theme.qss");
    for (const auto [name, colour] : colours.asKeyValueRange()) {
        sheet.replace('@' + name, colour);
    }
    QPalette palette(QColor::fromString(colours["raised"]), QColor::fromString(colours["panel"]));
    for (const QPalette::ColorRole role :
         {QPalette::WindowText, QPalette::Text, QPalette::ButtonText}) {
        palette.setColor(role, colours["text"]);
        palette.setColor(QPalette::Disabled, role, colours["muted"]);
    }
    palette.setColor(QPalette::Base, colours["window"]);
    palette.setColor(QPalette::PlaceholderText, colours["muted"]);
    palette.setColor(QPalette::Highlight, colours["accent"]);
    palette.setColor(QPalette::Link, colours["accent"]);
    palette.setColor(QPalette::HighlightedText, Qt::white);

    QFont font(QStringList{"Inter", "Ubuntu", "Noto Sans", "DejaVu Sans"});
    font.setPixelSize(13);
    if (qApp->styleSheet().isEmpty()) {
        QApplication::setStyle(new Style);
    }
    QApplication::setFont(font);
    QApplication::setPalette(palette);
    qApp->setStyleSheet(sheet);
}

} // namespace voxcaliper::ui
