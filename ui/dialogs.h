#pragma once

#include <QStringList>

class QWidget;

namespace voxcaliper::ui {

/// Each filter ends in "(*.ending)", which a name without an ending gets. Empty when cancelled.
QString askWhereToSave(QWidget* parent, const QString& title, const QString& name,
                       const QStringList& filters);

/// For label files, asking again if it is not empty. Empty when cancelled.
QString askForExportFolder(QWidget* parent);

/// Shows the texts as they are, never as markup, and returns the index of the answer. The first is
/// the default, and the last is what Esc gives. Buttons are named answer.INDEX.
int askToDecide(QWidget* parent, const QString& question, const QString& details,
                const QStringList& answers);

} // namespace voxcaliper::ui
