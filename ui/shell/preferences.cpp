#include "ui/shell/preferences.h"

#include <QDir>
#include <QSettings>
#include <QThreadPool>

#include <atomic>

namespace voxcaliper::ui {

namespace {

struct PreferenceWriter {
    PreferenceWriter() { thread.setMaxThreadCount(1); }

    std::atomic<int> pending = 0;
    /// Read while writes are pending, since every QSettings waits for the one that is writing.
    QVariantMap latest;
    QThreadPool thread;
};

PreferenceWriter& preferenceWriter() {
    static PreferenceWriter writer;
    return writer;
}

} // namespace

QVariant preference(const QString& key, const QVariant& otherwise) {
    const PreferenceWriter& writer = preferenceWriter();
    return writer.pending > 0 ? writer.latest.value(key, otherwise)
                              : QSettings().value(key, otherwise);
}

void storePreferences(const QVariantMap& values) {
    PreferenceWriter& writer = preferenceWriter();
    if (writer.pending++ == 0) {
        const QSettings stored;
        writer.latest.clear();
        for (const QString& key : stored.allKeys()) {
            writer.latest[key] = stored.value(key);
        }
    }
    writer.latest.insert(values);
    writer.thread.start([&writer, values] {
        {
            QSettings stored;
            makePrivateFolder(QFileInfo(stored.fileName()).path());
            for (const auto& [key, value] : values.asKeyValueRange()) {
                stored.setValue(key, value);
            }
        }
        --writer.pending;
    });
}

bool makePrivateFolder(const QString& path) {
    return QDir().mkpath(path) &&
           QFile::setPermissions(path, QFile::ReadOwner | QFile::WriteOwner | QFile::ExeOwner);
}

void waitForPreferences() {
    preferenceWriter().thread.waitForDone();
}

} // namespace voxcaliper::ui
