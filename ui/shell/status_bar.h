#pragma once

#include "kernels/runtime/grid.h"

#include <QStatusBar>

class QLabel;

namespace voxcaliper::ui {

class Session;
class ViewGrid;

/// The probe, the progress of slow work, the display path and the last update's time.
class StatusBar : public QStatusBar {
    Q_OBJECT

public:
    StatusBar(Session& session, ViewGrid& views);

private:
    void addProgress();
    void showProbe();
    void showPath();

    Session& session_;
    ViewGrid& views_;
    QLabel* probe_;
    QLabel* path_;
    QLabel* time_;
};

} // namespace voxcaliper::ui
