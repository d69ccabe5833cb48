#pragma once

#include "ui/shell/workbench.h"

#include <QMainWindow>
#include <memory>

namespace voxcaliper::ui {

class Banner;
class StepsPanel;
class TextureStore;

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
    ViewGrid& views() const { return *bench_.views; }
    ObjectSelection& selection() const { return *bench_.selection; }
    Opener& opener() const { return *bench_.opener; }
    ProjectKeeper& keeper() const { return *bench_.keeper; }
    Banner& banner() const { return *banner_; }
    Workbench& bench() { return bench_; }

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
    Workbench bench_{this};
    StepsPanel* steps_ = nullptr;
    QWidget* rightColumn_ = nullptr;
    Banner* banner_ = nullptr;
};

} // namespace voxcaliper::ui
