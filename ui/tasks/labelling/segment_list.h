#pragma once

#include "engine/annotations/annotation.h"

#include <QTreeView>

namespace voxcaliper::ui {

class LabelState;
class Session;

/// A row for each segment: its eye, colour, name, volume, mean value and longest diameter. It is
/// named label.objects.
QTreeView* makeSegmentList(Session& session, LabelState& state);

QIcon swatchOf(const Rgb& colour);
void askForColour(LabelState& state, Category category, QWidget* parent);

} // namespace voxcaliper::ui
