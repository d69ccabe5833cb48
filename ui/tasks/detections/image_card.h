#pragma once

#include "engine/scoring/evaluate.h"

#include "engine/scoring/set.h"
#include <QFrame>

namespace voxcaliper::ui {

class ScoreTable;
class Session;

/// The images of a review with their errors, to sort and to step through. It shows where there are
/// several.
class ImageCard : public QFrame {
    Q_OBJECT

public:
    explicit ImageCard(Session& session);

private:
    void takePreview();
    void goToImage(std::size_t image);

    Session& session_;
    ScoreTable* table_;
    DetectionSetPtr set_;
};

} // namespace voxcaliper::ui
