#pragma once

class QWidget;

/// The window's place and size, its named splitters and its theme, from one run to the next.
namespace voxcaliper::ui {

void restoreLayout(QWidget& window);
void storeLayout(const QWidget& window);

} // namespace voxcaliper::ui
