#include "tests/support/driver.h"

#include <QSettings>

namespace {

/// Keeps the tests out of the user's settings and autosaves.
void isolateSettings() {
    static const QTemporaryDir folder;
    QSettings::setPath(QSettings::NativeFormat, QSettings::UserScope, folder.path());
    qputenv("XDG_DATA_HOME", folder.path().toUtf8());
    qputenv("XDG_CONFIG_HOME", folder.path().toUtf8());
}

} // namespace

int main(int argc, char** argv) {
    voxcaliper::io::serveAsDecoderIfAsked(argc, argv);
    voxcaliper::ui::prepareApplication();
    QApplication::setAttribute(Qt::AA_DontUseNativeDialogs);
    const QApplication application(argc, argv);
    isolateSettings();
    voxcaliper::ui::configureApplication();
    return voxcaliper::testing::runNamedSuite(QCoreApplication::arguments());
}
