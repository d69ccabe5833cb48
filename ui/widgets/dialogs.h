#pragma once

#include <QStringList>

class QWidget;

namespace voxcaliper::ui {

/// Shows the texts as they are, never as markup, and returns the index of the answer. The first is
/// the default, and the last is what Esc gives. Buttons are named answer.INDEX.
int askToDecide(QWidget* parent, const QString& question, const QString& details,
                const QStringList& answers);

} // namespace voxcaliper::ui
