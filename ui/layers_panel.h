#pragma once

#include "engine/pipeline.h"

#include <QWidget>

class QLabel;
class QListWidget;
class QToolButton;

namespace voxcaliper::ui {

class LayerEditor;
class Session;

/// The layers, top first, and the style of the selected one.
class LayersPanel : public QWidget {
    Q_OBJECT

public:
    explicit LayersPanel(Session& session);

    /// Empty when there is none.
    Ref selected() const;

private:
    void refresh();
    void rebuildList();

    Session& session_;
    QListWidget* list_;
    QLabel* facts_;
    QToolButton* remove_;
    LayerEditor* editor_;
    std::vector<std::pair<Ref, std::string>> listed_;
};

} // namespace voxcaliper::ui
