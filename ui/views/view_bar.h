#pragma once

#include "ui/views/scene.h"

#include <QWidget>

class QCheckBox;
class QComboBox;
class QDoubleSpinBox;
class QSlider;
class QSpinBox;
class QToolButton;

namespace voxcaliper::ui {

/// The controls under the views. They are named views.SETTING, cut.plane and cut.position, and show
/// only where they apply.
class ViewBar : public QWidget {
    Q_OBJECT

public:
    ViewBar();

    void display(const Scene& scene, bool hasSecondScan, bool shows3d);
    /// With all in one row.
    int fullWidth() const;

    /// A Plane, or 3 for none.
    int cutPlane() const;
    double cutShare() const;
    void setCut(int plane, double share);

signals:
    void viewingWanted(const voxcaliper::Viewing& viewing);
    void cropWanted(bool isOn);
    void cutChanged();

private:
    QWidget* addGroup(const QString& label, const QList<QWidget*>& controls);
    void addLayoutControls();
    void addSlabControls();
    void change(const std::function<void(Viewing&)>& change);

    Viewing viewing_;
    QComboBox* layout_;
    QComboBox* mainView_;
    QSpinBox* step_;
    QSlider* share_;
    QComboBox* slab_;
    QDoubleSpinBox* thickness_;
    QToolButton* upright_;
    QCheckBox* crop_;
    QComboBox* cutPlane_;
    QSlider* cutPosition_;
};

} // namespace voxcaliper::ui
