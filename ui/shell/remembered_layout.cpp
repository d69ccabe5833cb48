#include "ui/shell/remembered_layout.h"

#include "ui/shell/preferences.h"

#include <QAction>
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
    window.restoreGeometry(preference("layout/geometry").toByteArray());
    for (QSplitter* splitter : splittersOf(window)) {
        splitter->restoreState(preference("layout/" + splitter->objectName()).toByteArray());
    }
    lightThemeOf(window).setChecked(preference("layout/isLight").toBool());
}

void storeLayout(const QWidget& window) {
    QVariantMap layout{{"layout/geometry", window.saveGeometry()},
                       {"layout/isLight", lightThemeOf(window).isChecked()}};
    for (const QSplitter* splitter : splittersOf(window)) {
        layout["layout/" + splitter->objectName()] = splitter->saveState();
    }
    storePreferences(layout);
}

} // namespace voxcaliper::ui
