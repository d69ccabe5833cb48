#pragma once

namespace voxcaliper::ui {

class MainWindow;

/// Asks where to write the selected layer, warns of what that would lose, and writes it.
void askToExportLayer(MainWindow& window);

/// Likewise for the objects on show, as a label image.
void askToExportObjectLabels(MainWindow& window);

/// Likewise for the last map that a step measures.
void askToExportMap(MainWindow& window);

enum class TableKind {
    Numbers,
    Labels,
    Objects,
    Rulers,
    Chart,
    NumbersOverTime,
    ObjectsOverTime,
    Classes,
    Images,
    Curve
};

void askToExportTable(MainWindow& window, TableKind kind);
/// With tabs and the user's decimal mark, as a spreadsheet takes it.
void copyTable(MainWindow& window, TableKind kind);

} // namespace voxcaliper::ui
