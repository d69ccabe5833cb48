#include "ui/shell/main_window.h"

#include "engine/graph/device_choice.h"
#include "ui/panels/layers_panel.h"
#include "ui/panels/object_card.h"
#include "ui/panels/objects_panel.h"
#include "ui/panels/results_strip.h"
#include "ui/panels/steps_panel.h"
#include "ui/panels/time_bar.h"
#include "ui/session/object_selection.h"
#include "ui/session/session.h"
#include "ui/shell/banner.h"
#include "ui/shell/calibration_dialog.h"
#include "ui/shell/loading.h"
#include "ui/shell/menus.h"
#include "ui/shell/opener.h"
#include "ui/shell/preferences.h"
#include "ui/shell/project_keeper.h"
#include "ui/shell/remembered_layout.h"
#include "ui/shell/start_page.h"
#include "ui/shell/status_bar.h"
#include "ui/shell/theme.h"
#include "ui/study/study_dialog.h"
#include "ui/views/texture_store.h"
#include "ui/views/view_grid.h"
#include "ui/widgets/widgets.h"

#include <QApplication>
#include <QDropEvent>
#include <QFileInfo>
#include <QMimeData>
#include <QScreen>
#include <QScrollArea>
#include <QSplitter>
#include <QStackedWidget>
#include <QTimer>
#include <QVBoxLayout>

#include "engine/catalog.h"
#include "engine/graph/cropping.h"
#include "engine/sources/sources.h"
#include "ui/help/commands.h"
#include "ui/tools/tool_box.h"
#include <clocale>

// The linker would drop a static library's resources. The macro works only outside namespaces.
static void registerResources() {
    Q_INIT_RESOURCE(resources);
}

namespace voxcaliper::ui {

namespace {

/// At the top of the start page, or at the foot of the right column, where it takes no room from
/// views or tables.
void putInto(Banner& banner, QWidget& page, bool isOnTop) {
    if (banner.parentWidget() != &page) {
        qobject_cast<QBoxLayout*>(page.layout())->insertWidget(isOnTop ? 0 : -1, &banner);
        banner.setVisible(!banner.text().isEmpty());
    }
}

QStringList localPaths(const QMimeData& data) {
    QStringList paths;
    for (const QUrl& url : data.urls()) {
        if (url.isLocalFile()) {
            paths << url.toLocalFile();
        }
    }
    return paths;
}

} // namespace

void prepareApplication() {
    QCoreApplication::setOrganizationName("Voxcaliper");
    QCoreApplication::setApplicationName("Voxcaliper");
    registerResources();
    ViewGrid::prepareOpenGl();
}

void configureApplication() {
    // Qt has adopted the user's locale, in which ITK would read a spacing of 1.5 as 1.
    std::setlocale(LC_NUMERIC, "C");
    QApplication::setWindowIcon(icon("voxcaliper"));
    applyTheme(Theme::Dark);
}

MainWindow::MainWindow(const WindowOptions& options) : textures_(std::make_unique<TextureStore>()) {
    const std::optional<int> drawingCard =
        options.device == "cpu" ? std::nullopt : textures_->card();
    const Device device = chooseDevice(options.device, drawingCard.value_or(0));
    if (device.isCuda() && drawingCard && options.allowsInterop) {
        textures_->shareWith(device);
    }
    session_ = std::make_unique<Session>(device, textures_->target());
    session_->preloadWith(std::bind_front(&TextureStore::preload, textures_.get()));
    bench_.session = session_.get();
    // First, so that it has each document and preview before the tools and the views.
    bench_.selection = new ObjectSelection(*session_);
    bench_.views = new ViewGrid(*session_, *bench_.selection, *textures_);
    bench_.tools = new ToolBox(*session_, *bench_.views, *bench_.selection);
    bench_.tools->setParent(this);
    bench_.keeper = new ProjectKeeper(bench_, options.isAttended);
    bench_.opener = new Opener(bench_, options.isAttended);

    StartPage* start = bench_.start = new StartPage;
    auto* pages = new QStackedWidget;
    pages->addWidget(start);
    pages->addWidget(makeWorkbench());
    setCentralWidget(pages);
    banner_ = new Banner(*session_);
    connect(banner_, &Banner::calibrationWanted, this, [this] { askForCalibration(bench_); });
    connect(banner_, &Banner::cropWanted, this, [this] {
        session_->edit(tr("Crop"), [this](Document& document) {
            cropAround(document.pipeline, operationNamed("crop"), views().grid().size,
                       views().crosshairVoxel());
        });
    });
    putInto(*banner_, *start, true);
    setStatusBar(new StatusBar(*session_, *bench_.views));
    addMenus(bench_);
    setAcceptDrops(true);
    resize(QSize(1600, 1000).boundedTo(screen()->availableSize()));
    if (options.isAttended) {
        restoreLayout(*this);
    }

    connect(start, &StartPage::fileWanted, bench_.opener, &Opener::askForFiles);
    connect(start, &StartPage::folderWanted, bench_.opener, &Opener::askForFolder);
    connect(start, &StartPage::pathChosen, bench_.opener,
            [this](const QString& path) { bench_.opener->open({path}); });
    connect(start, &StartPage::sampleChosen, this,
            [this](const std::string& task, const std::string& sample) {
                openSources(*session_, {sampleSource(sample)}, documentFor(task));
            });
    const auto remember = [start](const std::filesystem::path& path) {
        if (!path.empty()) {
            start->remember(QFileInfo(path).absoluteFilePath());
        }
    };
    connect(session_.get(), &Session::opened, start, remember);
    connect(bench_.keeper, &ProjectKeeper::saved, start, remember);
    connect(session_.get(), &Session::documentChanged, this, [this, pages, start] {
        const bool isEmpty = session_->document().isEmpty();
        pages->setCurrentIndex(isEmpty ? 0 : 1);
        putInto(*banner_, isEmpty ? *start : *rightColumn_, isEmpty);
    });
}

// Widgets go first, since they use the session and the textures.
MainWindow::~MainWindow() {
    delete bench_.keeper;
    delete bench_.tools;
    delete statusBar();
    delete takeCentralWidget();
    waitForPreferences();
}

QWidget* MainWindow::makeWorkbench() {
    auto* centre = new QWidget;
    QBoxLayout* column = bench_.underViews = new QVBoxLayout(centre);
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addWidget(bench_.views, 1);
    column->addWidget(new TimeBar(*session_));
    column->addWidget(new ResultsStrip(*session_));

    bench_.results = new ObjectsPanel(*session_, *bench_.selection, *bench_.tools);
    connect(bench_.results, &ObjectsPanel::picked, bench_.views, &ViewGrid::revealSelection);
    bench_.layers = new LayersPanel(*session_);
    connect(bench_.layers, &LayersPanel::calibrationWanted, this,
            [this] { askForCalibration(bench_); });
    connect(bench_.views, &ViewGrid::segmentPicked, bench_.layers, &LayersPanel::revealSegment);
    auto* panels = new QWidget;
    QBoxLayout* beside = bench_.besideViews = new QVBoxLayout(panels);
    beside->setContentsMargins(8, 6, 8, 8);
    beside->addWidget(bench_.results, 100);
    beside->addWidget(bench_.objectCard = new ObjectCard(*bench_.selection));
    beside->addWidget(bench_.layers, 1);
    rightColumn_ = new QWidget;
    stackIn(rightColumn_, 0)->addWidget(makeScrolling(panels), 1);
    steps_ = new StepsPanel(*session_, *bench_.selection);
    connect(
        steps_, &StepsPanel::searchWanted, this, [this] { askForCommand(*this, true); },
        Qt::QueuedConnection);
    bench_.sidePanels = {steps_, rightColumn_};

    auto* splitter = new QSplitter;
    splitter->setObjectName("splitter.columns");
    splitter->setHandleWidth(1);
    splitter->setChildrenCollapsible(false);
    splitter->addWidget(steps_);
    splitter->addWidget(centre);
    splitter->addWidget(rightColumn_);
    splitter->setStretchFactor(1, 1);
    splitter->setSizes({284, 1000, 330});
    return splitter;
}

bool MainWindow::isSettled() const {
    return session_->isIdle() && bench_.views->isSettled() && steps_->isSettled();
}

void MainWindow::closeEvent(QCloseEvent* event) {
    const auto* study = findChild<StudyDialog*>();
    event->setAccepted((study == nullptr || study->mayQuit()) && bench_.keeper->mayQuit());
    storeLayout(*this);
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
    if (!localPaths(*event->mimeData()).isEmpty()) {
        event->setDropAction(Qt::CopyAction);
        event->accept();
    }
}

void MainWindow::dropEvent(QDropEvent* event) {
    const QStringList paths = localPaths(*event->mimeData());
    const bool isOnLayers =
        bench_.layers->isVisible() &&
        bench_.layers->rect().contains(bench_.layers->mapFrom(this, event->position().toPoint()));
    // Later, because a question asked now would hold up the program that the files came from.
    QTimer::singleShot(0, this, [this, paths, isOnLayers] {
        if (isOnLayers) {
            bench_.opener->addLayers(paths);
        } else {
            bench_.opener->open(paths);
        }
    });
    event->setDropAction(Qt::CopyAction); // Never a move, which would delete the user's file.
    event->accept();
}

} // namespace voxcaliper::ui
