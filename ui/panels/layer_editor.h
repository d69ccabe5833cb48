#pragma once

#include "engine/display/preview.h"

#include <QWidget>

class QFormLayout;

namespace voxcaliper::ui {

class Session;

/// The style of one layer. Controls are named layer.SETTING, and show only where they apply.
class LayerEditor : public QWidget {
    Q_OBJECT

public:
    explicit LayerEditor(Session& session);

    void display(const Layer& layer);

private:
    using Update = std::function<void(const Layer&, const LayerStyle&)>;
    using Applies = bool (*)(const Layer&, const LayerStyle&);

    void addRow(const QString& label, QWidget* control, Applies applies, const Update& show);
    void addFlag(const QString& name, const QString& label, bool LayerStyle::* flag,
                 Applies applies);
    void addField(const QString& name, const QString& label, Applies applies,
                  const std::function<double(const ValueRange&, const LayerStyle&)>& get,
                  const std::function<void(LayerStyle&, std::optional<double>)>& set);
    void addOpacity(const QString& name, const QString& label, double LayerStyle::* opacity,
                    Applies applies);
    void addColourMap();
    void addWindow();
    void addVolumePreset();
    void addSurface();
    void addTransferFunction();
    void restyle(const std::function<void(LayerStyle&)>& change);

    Session& session_;
    QFormLayout* form_;
    Ref ref_;
    ValueRange window_{0, 1};
    /// Never the automatic one.
    std::string volumePreset_;
    std::vector<Update> updates_;
};

} // namespace voxcaliper::ui
