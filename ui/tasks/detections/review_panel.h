#pragma once

#include "engine/scoring/evaluate.h"

#include <QWidget>

namespace voxcaliper::ui {

class ScoreTable;
class Session;

/// For the whole data set: the classes, and the chosen one's precision-recall curve.
class ReviewPanel : public QWidget {
    Q_OBJECT

public:
    explicit ReviewPanel(Session& session);

private:
    class Curve;

    void takePreview();
    void showCurve();

    Session& session_;
    ScoreTable* classes_;
    Curve* curve_;
    std::shared_ptr<const Review> review_;
};

} // namespace voxcaliper::ui
