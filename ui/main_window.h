#pragma once

#include "engine/preview.h"

#include <QMainWindow>

namespace voxcaliper::ui {

class Banner;
class LabelState;
class LayersPanel;
class ObjectSelection;
class ObjectsPanel;
class Opener;
class ProjectKeeper;
class Session;
class StepsPanel;
class TextureStore;
class TunePanel;
class ViewGrid;

struct WindowOptions {
    /// "auto", "cpu" or "cuda".
    std::string device = "auto";
    bool allowsInterop = true;
    /// Whether anyone is there to answer questions and to lose work.
    bool isAttended = true;
};

/// Call before the QApplication is made.
void prepareApplication();
/// Call once it exists.
void configureApplication();

/// Lays out the panels and views around one session.
class MainWindow : public QMainWindow {
    Q_OBJECT

public:
    /// Throws Error when OpenGL is too old, or the device asked for is not there.
    explicit MainWindow(const WindowOptions& options = {});
    ~MainWindow() override;

    Session& session() const { return *session_; }
    ViewGrid& views() const { return *views_; }
    ObjectSelection& selection() const { return *selection_; }
    LabelState& labelState() const { return *labelState_; }
    ObjectsPanel& objectsPanel() const { return *objectsPanel_; }
    TunePanel& tunePanel() const { return *tunePanel_; }
    Banner& banner() const { return *banner_; }
    Opener& opener() const { return *opener_; }
    ProjectKeeper& keeper() const { return *keeper_; }
    /// Of the preview on show; null when there is none.
    const Layer* selectedLayer() const;
    /// Whether the engine is idle, and the views and the cards show its result.
    bool isSettled() const;

protected:
    void closeEvent(QCloseEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    QWidget* makeWorkbench();

    std::unique_ptr<TextureStore> textures_;
    std::unique_ptr<Session> session_;
    ObjectSelection* selection_ = nullptr;
    LabelState* labelState_ = nullptr;
    ViewGrid* views_ = nullptr;
    StepsPanel* steps_ = nullptr;
    ObjectsPanel* objectsPanel_ = nullptr;
    QWidget* rightColumn_ = nullptr;
    LayersPanel* layers_ = nullptr;
    TunePanel* tunePanel_ = nullptr;
    Banner* banner_ = nullptr;
    ProjectKeeper* keeper_ = nullptr;
    Opener* opener_ = nullptr;
};

} // namespace voxcaliper::ui
