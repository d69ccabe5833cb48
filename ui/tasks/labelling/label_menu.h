#pragma once

namespace voxcaliper::ui {

class LabelState;
struct Workbench;

/// The commands of labelling that are no tools: objects, images and files.
void addLabelMenu(Workbench& bench, LabelState& state);

} // namespace voxcaliper::ui
