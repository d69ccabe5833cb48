#include "ui/panels/layer_editor.h"

#include "ui/session/session.h"
#include "ui/views/volume_presets.h"
#include "ui/widgets/transfer_editor.h"
#include "ui/widgets/widgets.h"

#include <QComboBox>
#include <QFormLayout>
#include <QListView>

// How a layer is drawn in the 3D view.
namespace voxcaliper::ui {

namespace layer_editor_3d {
namespace {

bool isVolume(const Layer& layer, const LayerStyle& /*style*/) {
    return layer.image.geometry.isVolume();
}
bool isSurface(const Layer& layer, const LayerStyle& style) {
    return layer.mayBeSurface(style) && style.volumePreset == surfacePreset;
}
bool isRayCastImage(const Layer& layer, const LayerStyle& style) {
    return isVolume(layer, style) && !layer.mayBeSurface(style) && !style.volumePreset.empty();
}

} // namespace
} // namespace layer_editor_3d

void LayerEditor::addVolumePreset() {
    QComboBox* combo = makeCombo("layer.volumePreset");
    combo->addItem(tr("Hidden"), QString(""));
    combo->addItem(tr("Surface"), QString::fromUtf8(surfacePreset));
    for (const VolumePreset& preset : volumePresets()) {
        const QString name = QString::fromStdString(preset.colours.name);
        combo->addItem(name, name);
    }
    connect(combo, &QComboBox::activated, this, [this, combo] {
        const std::string name = combo->currentData().toString().toStdString();
        restyle([&](LayerStyle& style) {
            style.volumePreset = name;
            style.transfer.clear();
            style.surfaceOpacity = style.isLabels && name == "Glass" ? 0.3
                                   : name == "Solid"                 ? 1
                                                                     : style.surfaceOpacity;
        });
    });
    addRow(tr("In 3D"), combo, layer_editor_3d::isVolume,
           [this, combo](const Layer& layer, const LayerStyle& style) {
               auto* rows = qobject_cast<QListView*>(combo->view());
               const bool isRegion = layer.mayBeSurface(style);
               rows->setRowHidden(1, !isRegion);
               for (int row = 2; row < combo->count(); ++row) {
                   const VolumePreset& preset = volumePresets().at(row - 2);
                   rows->setRowHidden(
                       row, (preset.isProjection && isRegion) ||
                                (preset.range &&
                                 !(layer.summary && looksLikeCt(layer.image, *layer.summary))));
               }
               combo->setCurrentIndex(combo->findData(QString::fromStdString(volumePreset_)));
           });
}

void LayerEditor::addSurface() {
    using layer_editor_3d::isSurface;
    addOpacity("surfaceOpacity", tr("Opacity in 3D"), &LayerStyle::surfaceOpacity, isSurface);
    QComboBox* combo = makeCombo("layer.colouredBy");
    connect(combo, &QComboBox::activated, this, [this, combo] {
        const Ref ref = combo->currentData().toString().toStdString();
        restyle([&](LayerStyle& style) { style.colouredBy = ref; });
    });
    addRow(tr("Coloured by"), combo, isSurface,
           [this, combo](const Layer& layer, const LayerStyle& style) {
               QStringList names{style.isLabels ? tr("Its segments") : tr("Its own values")};
               QStringList refs{""};
               for (const Layer& other : session_.preview()->layers) {
                   if (other.ref != layer.ref && other.hasVoxels() &&
                       other.image.geometry.isVolume() &&
                       !other.styleIn(session_.document()).isLabels &&
                       other.image.content != Content::Coordinates) {
                       names << QString::fromStdString(other.name);
                       refs << QString::fromStdString(other.ref);
                   }
               }
               if (combo->property("listed").toStringList() != names + refs) {
                   combo->setProperty("listed", names + refs);
                   combo->clear();
                   for (qsizetype i = 0; i < names.size(); ++i) {
                       combo->addItem(names[i], refs[i]);
                   }
               }
               combo->setCurrentIndex(
                   std::max(0, combo->findData(QString::fromStdString(style.colouredBy))));
           });
}

void LayerEditor::addTransferFunction() {
    auto* editor = new TransferEditor(session_, transferAt);
    connect(editor, &TransferEditor::edited, this,
            [this](const std::vector<TransferPoint>& points) {
                restyle([&](LayerStyle& style) {
                    style.volumePreset = volumePreset_;
                    style.transfer = points;
                });
            });
    addRow({}, editor, layer_editor_3d::isRayCastImage,
           [this, editor](const Layer& layer, LayerStyle style) {
               style.volumePreset = volumePreset_;
               if (layer_editor_3d::isRayCastImage(layer, style) &&
                   !volumePresetNamed(volumePreset_).isProjection) {
                   editor->display(layer.summary, transferOf(style, window_));
               } else {
                   form_->setRowVisible(editor, false);
               }
           });
}

} // namespace voxcaliper::ui
