#pragma once

#include "engine/graph/evaluator.h"

namespace voxcaliper::ui {

struct Workbench;

/// These are the current tab's, or else the last that a step gives; empty where there is none.
Ref rowsToExport(const Workbench& bench);
Ref chartToExport(const Workbench& bench);
Ref mapToExport(const Workbench& bench);
Ref movedImageToExport(const Workbench& bench);
bool hasLabelsToExport(const Workbench& bench);

/// Asks where to write the selected layer, warns of what that would lose, and writes it.
void askToExportLayer(Workbench& bench);

/// Likewise for the objects on show, as a label image.
void askToExportObjectLabels(Workbench& bench);

/// Likewise for an image that a step gives.
void askToExportOutput(Workbench& bench, const Ref& ref);

/// That of the last step which gives one; empty for none.
Ref transformToExport(const Workbench& bench);
void askToExportTransform(Workbench& bench);

enum class TableKind {
    Numbers,
    Labels,
    Objects,
    Rulers,
    Angles,
    Chart,
    NumbersOverTime,
    ObjectsOverTime
};

/// It runs on the engine thread.
using TableMaker = std::function<Table(Evaluator&, const Device&)>;

TableMaker tableMaker(const Workbench& bench, TableKind kind);

void askToExportTable(Workbench& bench, const TableMaker& make);
/// With tabs and the user's decimal mark, as a spreadsheet takes it.
void copyTable(Workbench& bench, const TableMaker& make);

} // namespace voxcaliper::ui
