#pragma once

#include "engine/document.h"

#include <QMainWindow>

namespace voxcaliper::ui {

class Banner;
class LayersPanel;
class Session;
class TextureStore;
class ViewGrid;

struct WindowOptions {
    /// "auto", "cpu" or "cuda".
    std::string device = "auto";
    bool allowsInterop = true;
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
    Banner& banner() const { return *banner_; }
    Ref selectedLayer() const;

    /// The first becomes the image, and the rest layers. The steps and typed values stay.
    void openPaths(const QStringList& paths);
    void askToOpenFiles();
    void askToOpenFolder();
    void askToAddLayers();

protected:
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    QWidget* makeWorkbench();

    std::unique_ptr<TextureStore> textures_;
    std::unique_ptr<Session> session_;
    ViewGrid* views_ = nullptr;
    LayersPanel* layers_ = nullptr;
    Banner* banner_ = nullptr;
};

/// Sources for the window, which takes the largest series of a DICOM folder.
std::vector<Source> sourcesAt(const QStringList& paths);

/// The task that a file opens with when none is named.
constexpr std::string_view defaultTask = "distance";

/// A document with the task's steps and no items yet.
Document documentFor(std::string_view task);

} // namespace voxcaliper::ui
