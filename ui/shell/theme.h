#pragma once

namespace voxcaliper::ui {

enum class Theme { Dark, Light };

/// Restyles the whole application. The views stay dark in both themes.
void applyTheme(Theme theme);

} // namespace voxcaliper::ui
