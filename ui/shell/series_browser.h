#pragma once

#include "engine/io/image_file.h"

class QWidget;

namespace voxcaliper::ui {

/// Lists the series with their thumbnails, in a view named "series", and returns the indices of
/// those that the user picks; none when cancelled.
std::vector<int> askForSeries(QWidget* parent, const std::string& name,
                              const std::vector<io::Series>& all);

} // namespace voxcaliper::ui
