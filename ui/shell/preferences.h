#pragma once

#include <QVariant>

/// What the window keeps from one run to the next. For the GUI thread, which must not wait for the
/// disk: another thread writes them, and they read back as written at once.
namespace voxcaliper::ui {

QVariant preference(const QString& key, const QVariant& otherwise = {});
void storePreferences(const QVariantMap& values);
/// Until all are written.
void waitForPreferences();

/// Makes the folder if need be, and closes it to other users, since what the window keeps names the
/// user's files. Returns whether that worked. Any thread may call it.
bool makePrivateFolder(const QString& path);

} // namespace voxcaliper::ui
