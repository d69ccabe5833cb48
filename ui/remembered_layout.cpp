#include "ui/remembered_layout.h"

#include <QAction>
#include <QSettings>
#include <QSplitter>

namespace voxcaliper::ui {

namespace {

QAction& lightThemeOf(const QWidget& window) {
    return *window.findChild<QAction*>("action.lightTheme");
}

QList<QSplitter*> splittersOf(const QWidget& window) {
    return window.findChildren<QSplitter*>(QRegularExpression("^splitter\\."));
}

} // namespace

void restoreLayout(QWidget& window) {
    QSettings settings;
    settings.beginGroup("layout");
    window.restoreGeometry(settings.value("geometry").toByteArray());
    for (QSplitter* splitter : splittersOf(window)) {
        splitter->restoreState(settings.value(splitter->objectName()).toByteArray());
    }
    lightThemeOf(window).setChecked(settings.value("isLight").toBool());
}

void storeLayout(const QWidget& window) {
    QSettings settings;
    settings.beginGroup("layout");
    settings.setValue("geometry", window.saveGeometry());
    for (const QSplitter* splitter : splittersOf(window)) {
        settings.setValue(splitter->objectName(), splitter->saveState());
    }
    settings.setValue("isLight", lightThemeOf(window).isChecked());
}

} // namespace voxcaliper::ui
