#pragma once

#include <QWidget>

namespace voxcaliper::ui {

/// Stands on a level's slider: the values over its range, on a logarithmic scale, and the level.
class LevelHistogram : public QWidget {
public:
    explicit LevelHistogram(QWidget* parent);

    /// `place` is the level's, from 0 to 1. It hides while there are no bars.
    void display(const std::vector<double>& bars, double place);

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    std::vector<double> bars_;
    double place_ = 0;
};

} // namespace voxcaliper::ui
