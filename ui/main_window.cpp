#include "ui/main_window.h"

#include "engine/device_choice.h"
#include "engine/io/formats.h"
#include "engine/task.h"
#include "ui/banner.h"
#include "ui/layers_panel.h"
#include "ui/menus.h"
#include "ui/results_strip.h"
#include "ui/session.h"
#include "ui/start_page.h"
#include "ui/status_bar.h"
#include "ui/steps_panel.h"
#include "ui/theme.h"
#include "ui/views/texture_store.h"
#include "ui/views/view_grid.h"
#include "ui/widgets.h"

#include <QApplication>
#include <QDropEvent>
#include <QFileDialog>
#include <QMimeData>
#include <QScreen>
#include <QScrollArea>
#include <QSplitter>
#include <QStackedWidget>
#include <QVBoxLayout>

#include <clocale>

// The linker would drop a static library's resources. The macro works only outside namespaces.
static void registerResources() {
    Q_INIT_RESOURCE(resources);
}

namespace voxcaliper::ui {

namespace {

QStringList askForFiles(QWidget* parent, const QString& title) {
    QStringList patterns;
    for (const io::Format& format : io::formats()) {
        for (const auto* endings : {&format.endings, &format.readOnlyEndings}) {
            for (const std::string& ending : *endings) {
                patterns << '*' + QString::fromStdString(ending);
            }
        }
    }
    return QFileDialog::getOpenFileNames(
        parent, title, {},
        MainWindow::tr("Images and volumes (%1);;All files (*)").arg(patterns.join(' ')));
}

void putOnTop(Banner& banner, QWidget& page) {
    if (banner.parentWidget() != &page) {
        qobject_cast<QBoxLayout*>(page.layout())->insertWidget(0, &banner);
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

std::vector<Source> sourcesAt(const QStringList& paths) {
    std::vector<Source> sources;
    for (const QString& path : paths) {
        sources.push_back(Source::ofFile(path.toStdString(), {.series = 0}));
    }
    return sources;
}

Document documentFor(std::string_view task) {
    return {.task = std::string(task), .pipeline = taskNamed(task).pipeline};
}

MainWindow::MainWindow(const WindowOptions& options) : textures_(std::make_unique<TextureStore>()) {
    const std::optional<int> drawingCard =
        options.device == "cpu" ? std::nullopt : textures_->card();
    const Device device = chooseDevice(options.device, drawingCard.value_or(0));
    if (device.isCuda() && drawingCard && options.allowsInterop) {
        textures_->shareWith(device);
    }
    session_ = std::make_unique<Session>(device, textures_->target());
    views_ = new ViewGrid(*session_, *textures_);

    auto* start = new StartPage;
    auto* pages = new QStackedWidget;
    pages->addWidget(start);
    pages->addWidget(makeWorkbench());
    setCentralWidget(pages);
    banner_ = new Banner(*session_);
    putOnTop(*banner_, *start);
    setStatusBar(new StatusBar(*session_, *views_));
    addMenus(*this);
    setAcceptDrops(true);
    resize(QSize(1600, 1000).boundedTo(screen()->availableSize()));

    connect(start, &StartPage::fileWanted, this, &MainWindow::askToOpenFiles);
    connect(start, &StartPage::folderWanted, this, &MainWindow::askToOpenFolder);
    connect(start, &StartPage::pathChosen, this,
            [this](const QString& path) { openPaths({path}); });
    connect(start, &StartPage::sampleChosen, this,
            [this](const std::string& task, const std::string& sample) {
                session_->open(documentFor(task), {Source::ofSample(sample)});
            });
    connect(session_.get(), &Session::opened, start, [start](const Source& source) {
        if (source.sample.empty()) {
            start->remember(QFileInfo(source.path).absoluteFilePath());
        }
    });
    connect(session_.get(), &Session::documentChanged, this, [this, pages, start] {
        const Document& document = session_->document();
        pages->setCurrentIndex(document.isEmpty() ? 0 : 1);
        putOnTop(*banner_, document.isEmpty() ? *start : *views_->parentWidget());
        setWindowTitle(document.isEmpty() ? ""
                                          : QString::fromStdString(document.nameOf(Ref(mainRole))));
    });
}

// Widgets go first, since they use the session and the textures.
MainWindow::~MainWindow() {
    delete statusBar();
    delete takeCentralWidget();
}

QWidget* MainWindow::makeWorkbench() {
    auto* centre = new QWidget;
    auto* column = new QVBoxLayout(centre);
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addWidget(views_, 1);
    column->addWidget(new ResultsStrip(*session_));

    layers_ = new LayersPanel(*session_);
    auto* splitter = new QSplitter;
    splitter->setHandleWidth(1);
    splitter->setChildrenCollapsible(false);
    splitter->addWidget(makeScrolling(new StepsPanel(*session_)));
    splitter->addWidget(centre);
    splitter->addWidget(makeScrolling(layers_));
    splitter->setStretchFactor(1, 1);
    splitter->setSizes({310, 1000, 280});
    return splitter;
}

Ref MainWindow::selectedLayer() const {
    return layers_->selected();
}

void MainWindow::openPaths(const QStringList& paths) {
    if (!paths.isEmpty()) {
        const Document& open = session_->document();
        session_->open(open.isEmpty() ? documentFor(defaultTask) : open, sourcesAt(paths));
    }
}

void MainWindow::askToOpenFiles() {
    openPaths(askForFiles(this, tr("Open")));
}

void MainWindow::askToOpenFolder() {
    if (const QString path = QFileDialog::getExistingDirectory(this, tr("Open a DICOM folder"));
        !path.isEmpty()) {
        openPaths({path});
    }
}

void MainWindow::askToAddLayers() {
    if (const QStringList paths = askForFiles(this, tr("Add a layer")); !paths.isEmpty()) {
        session_->addSources(sourcesAt(paths));
    }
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
        layers_->isVisible() &&
        layers_->rect().contains(layers_->mapFrom(this, event->position().toPoint()));
    if (isOnLayers && !paths.isEmpty()) {
        session_->addSources(sourcesAt(paths));
    } else {
        openPaths(paths);
    }
    event->setDropAction(Qt::CopyAction); // Never a move, which would delete the user's file.
    event->accept();
}

} // namespace voxcaliper::ui
