#pragma once

#include "engine/display/preview.h"

#include <QWidget>

class QListWidget;
class QSlider;

namespace voxcaliper::ui {

class Session;

/// A layer's segments, each with its eye, and the opacity in 3D of the selected one.
class SegmentLooks : public QWidget {
    Q_OBJECT

public:
    explicit SegmentLooks(Session& session);

    /// Returns whether the layer has any to list.
    bool display(const Layer& layer);
    void select(double label);

private:
    void restyle(const std::function<void(LayerStyle&)>& change);
    void showSelected();
    /// 0 for none.
    double selected() const;

    Session& session_;
    Ref ref_;
    LayerStyle style_;
    bool isVolume_ = false;
    std::vector<std::tuple<double, std::string, Rgb>> listed_;
    QListWidget* list_;
    QWidget* ofSelected_;
    QSlider* opacity_;
};

} // namespace voxcaliper::ui
