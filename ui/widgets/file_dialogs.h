#pragma once

#include <QStringList>

class QWidget;

/// Each opens in the folder of the last choice, and gives nothing when cancelled.
namespace voxcaliper::ui {

QString askForFile(QWidget* parent, const QString& title, const QString& filters = {});
QStringList askForFileList(QWidget* parent, const QString& title, const QString& filters = {});
QString askForDirectory(QWidget* parent, const QString& title);
QString askForDirectoryToWrite(QWidget* parent, const QString& title);

/// Each filter ends in "(*.ending)", which a name without an ending gets.
QString askWhereToSave(QWidget* parent, const QString& title, const QString& name,
                       const QStringList& filters);

/// For label files, asking again if it is not empty.
QString askForExportFolder(QWidget* parent);

} // namespace voxcaliper::ui
