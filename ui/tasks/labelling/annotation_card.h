#pragma once

#include "engine/annotations/shape.h"

#include <QFrame>

class QCheckBox;
class QComboBox;
class QLabel;
class QPushButton;

namespace voxcaliper::ui {

class LabelState;
class Session;
class ViewGrid;

/// The selected object's class and size, and the mask that a mask head would train on.
class AnnotationCard : public QFrame {
    Q_OBJECT

public:
    AnnotationCard(Session& session, LabelState& state, const ViewGrid& views);

private:
    Index side() const;
    /// In a volume, of the crosshair's slice along z.
    Runs boxMask() const;
    void turnIntoPolygon();
    void askToExport();
    void refresh();

    Session& session_;
    LabelState& state_;
    const ViewGrid& views_;
    QComboBox* category_;
    QCheckBox* crowd_;
    QLabel* facts_;
    QComboBox* side_;
    QLabel* picture_;
    QPushButton* tracer_;
    /// The shape's serial, the slice and the side that the picture and the facts are of.
    std::array<Index, 3> shown_{};
    Index slice_ = 0;
};

} // namespace voxcaliper::ui
