#pragma once

#include "engine/objects/gate.h"

#include <QWidget>

class QComboBox;
class QLabel;

namespace voxcaliper::ui {

class GatePlot;
class ObjectSelection;
class Session;

/// Plots any columns of the current tab's objects. A drag selects objects, which buttons then make
/// into a step. On the tab of such a step it plots that step's input, and a drag changes the step.
class ObjectPlot : public QWidget {
    Q_OBJECT

public:
    ObjectPlot(Session& session, ObjectSelection& selection);

signals:
    void picked();

private:
    void refresh();
    void listColumns(const Table& table);
    void showHint();
    void takeDrag(const Gate& gate);
    void takeClick(const std::vector<std::size_t>& rows);
    void addStep(const std::string& operation, const std::string& setting);

    Session& session_;
    ObjectSelection& selection_;
    QComboBox* across_;
    QComboBox* upwards_;
    GatePlot* plot_;
    QLabel* hint_;
    QWidget* buttons_;
    /// The columns on show, and what has been dragged on them.
    Gate gate_;
    /// The step whose gate that is; empty while it only selects.
    std::string gated_;
    /// The tab, and the columns of its step's gate, when they were last taken over.
    std::array<std::string, 3> taken_;
    bool hasDragged_ = false;
    /// Columns that the user has chosen outlast a change of step.
    bool wasChosen_ = false;
    std::string shownStep_;
    bool isSelecting_ = false;
};

} // namespace voxcaliper::ui
