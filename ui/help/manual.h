#pragma once

class QString;
class QWidget;

namespace voxcaliper::ui {

/// Opens a page of docs/, which is built in, beside the window.
void showManual(QWidget& window, const QString& page);

} // namespace voxcaliper::ui
