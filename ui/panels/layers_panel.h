#pragma once

#include "engine/display/preview.h"

#include <QWidget>

class QListWidget;
class QToolButton;

namespace voxcaliper::ui {

class LayerEditor;
class Session;
class SourceCard;

/// The layers, top first, and the style of the selected one.
class LayersPanel : public QWidget {
    Q_OBJECT

public:
    explicit LayersPanel(Session& session);

    /// Of the preview on show; null when there is none.
    const Layer* selectedLayer() const;
    /// Selects it, and scrolls to its settings.
    void revealMainImage();
    /// Where the layer lists it.
    void revealSegment(const Ref& layer, double label);

signals:
    void calibrationWanted();

private:
    /// Empty when there is none.
    Ref selected() const;
    void refresh();
    void showLayer(const Ref& ref, bool isShown);
    void rebuildList();

    Session& session_;
    QListWidget* list_;
    QWidget* card_;
    SourceCard* source_;
    QToolButton* remove_;
    LayerEditor* editor_;
    std::vector<std::pair<Ref, std::string>> listed_;
};

} // namespace voxcaliper::ui
