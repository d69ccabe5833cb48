#pragma once

#include <QMap>
#include <QStringList>

namespace voxcaliper::ui {

/// By the name of a step, task or command: what other programs and the field call it. They come
/// from the glossary's table, so that the manual and the command palette always agree.
QMap<QString, QStringList> otherNames();

} // namespace voxcaliper::ui
