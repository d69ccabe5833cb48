#pragma once

#include <QString>

namespace voxcaliper::ui {
class MainWindow;
}

namespace voxcaliper::testing {

/// Moves the open image's threshold 10,000 times, and then closes and opens `path` 100 times.
/// Prints the memory in use along the way.
void soak(ui::MainWindow& window, const QString& path);

} // namespace voxcaliper::testing
