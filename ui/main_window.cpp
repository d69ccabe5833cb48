#include "ui/main_window.h"

#include "engine/device_choice.h"
#include "ui/banner.h"
#include "ui/calibration_dialog.h"
#include "ui/detections/detection_files.h"
#include "ui/detections/image_card.h"
#include "ui/labelling/annotation_card.h"
#include "ui/labelling/film_strip.h"
#include "ui/labelling/label_files.h"
#include "ui/labelling/label_state.h"
#include "ui/layers_panel.h"
#include "ui/loading.h"
#include "ui/menus.h"
#include "ui/object_card.h"
#include "ui/object_selection.h"
#include "ui/objects_panel.h"
#include "ui/opener.h"
#include "ui/preferences.h"
#include "ui/project_keeper.h"
#include "ui/remembered_layout.h"
#include "ui/results_strip.h"
#include "ui/session.h"
#include "ui/start_page.h"
#include "ui/status_bar.h"
#include "ui/steps_panel.h"
#include "ui/study/study_dialog.h"
#include "ui/theme.h"
#include "ui/tuning/tune_panel.h"
#include "ui/views/texture_store.h"
#include "ui/views/view_grid.h"
#include "ui/widgets.h"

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
    selection_ =
        new ObjectSelection(*session_); // First, so that it has each preview before the views.
    labelState_ = new LabelState(*session_);
    views_ = new ViewGrid(*session_, *selection_, *labelState_, *textures_);

    keeper_ = new ProjectKeeper(*this, options.isAttended);
    opener_ = new Opener(*this, options.isAttended);

    auto* start = new StartPage;
    auto* pages = new QStackedWidget;
    pages->addWidget(start);
    pages->addWidget(makeWorkbench());
    setCentralWidget(pages);
    banner_ = new Banner(*session_);
    connect(banner_, &Banner::calibrationWanted, this, [this] { askForCalibration(*this); });
    putInto(*banner_, *start, true);
    setStatusBar(new StatusBar(*session_, *views_));
    addMenus(*this);
    setAcceptDrops(true);
    resize(QSize(1600, 1000).boundedTo(screen()->availableSize()));
    if (options.isAttended) {
        restoreLayout(*this);
    }

    connect(start, &StartPage::fileWanted, opener_, &Opener::askForFiles);
    connect(start, &StartPage::folderWanted, opener_, &Opener::askForFolder);
    connect(start, &StartPage::picturesWanted, this, [this] { askForPictures(*this); });
    connect(start, &StartPage::detectionsWanted, this, [this] { askForDetections(*this); });
    connect(start, &StartPage::pathChosen, opener_,
            [this](const QString& path) { opener_->open({path}); });
    connect(start, &StartPage::sampleChosen, this,
            [this](const std::string& task, const std::string& sample) {
                openSources(*session_, {Source::ofSample(sample)}, documentFor(task));
            });
    const auto remember = [start](const std::filesystem::path& path) {
        if (!path.empty()) {
            start->remember(QFileInfo(path).absoluteFilePath());
        }
    };
    connect(session_.get(), &Session::opened, start, remember);
    connect(keeper_, &ProjectKeeper::saved, start, remember);
    connect(session_.get(), &Session::documentChanged, this, [this, pages, start] {
        const bool isEmpty = session_->document().isEmpty();
        pages->setCurrentIndex(isEmpty ? 0 : 1);
        putInto(*banner_, isEmpty ? *start : *rightColumn_, isEmpty);
    });
}

// Widgets go first, since they use the session and the textures.
MainWindow::~MainWindow() {
    delete keeper_;
    delete statusBar();
    delete takeCentralWidget();
    waitForPreferences();
}

QWidget* MainWindow::makeWorkbench() {
    auto* centre = new QWidget;
    auto* column = new QVBoxLayout(centre);
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addWidget(views_, 1);
    column->addWidget(new FilmStrip(*session_, *labelState_));
    column->addWidget(new ResultsStrip(*session_));

    objectsPanel_ = new ObjectsPanel(*session_, *selection_, *labelState_);
    connect(objectsPanel_, &ObjectsPanel::picked, views_, &ViewGrid::revealSelection);
    auto* middle = new QSplitter(Qt::Vertical);
    middle->setObjectName("splitter.objects");
    middle->setHandleWidth(1);
    middle->setChildrenCollapsible(false);
    middle->addWidget(centre);
    middle->addWidget(objectsPanel_);
    middle->setSizes({7600, 2400});

    layers_ = new LayersPanel(*session_);
    layers_->addCardOnTop(new ImageCard(*session_));
    layers_->addCardOnTop(tunePanel_ = new TunePanel(*session_));
    layers_->addCard(new ObjectCard(*selection_));
    layers_->addCard(new AnnotationCard(*session_, *labelState_, *views_));
    connect(layers_, &LayersPanel::calibrationWanted, this, [this] { askForCalibration(*this); });
    rightColumn_ = new QWidget;
    auto* right = new QVBoxLayout(rightColumn_);
    right->setContentsMargins({});
    right->setSpacing(0);
    right->addWidget(makeScrolling(layers_), 1);
    auto* splitter = new QSplitter;
    splitter->setObjectName("splitter.panels");
    splitter->setHandleWidth(1);
    splitter->setChildrenCollapsible(false);
    splitter->addWidget(makeScrolling(steps_ = new StepsPanel(*session_)));
    splitter->addWidget(middle);
    splitter->addWidget(rightColumn_);
    splitter->setStretchFactor(1, 1);
    splitter->setSizes({310, 1000, 280});
    return splitter;
}

bool MainWindow::isSettled() const {
    return session_->isIdle() && views_->isSettled() && steps_->isSettled();
}

const Layer* MainWindow::selectedLayer() const {
    return session_->preview() ? session_->preview()->findLayer(layers_->selected()) : nullptr;
}

void MainWindow::closeEvent(QCloseEvent* event) {
    const auto* study = findChild<StudyDialog*>();
    event->setAccepted((study == nullptr || study->mayQuit()) && keeper_->mayQuit());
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
        layers_->isVisible() &&
        layers_->rect().contains(layers_->mapFrom(this, event->position().toPoint()));
    // Later, because a question asked now would hold up the program that the files came from.
    QTimer::singleShot(0, this, [this, paths, isOnLayers] {
        if (isOnLayers) {
            opener_->addLayers(paths);
        } else {
            opener_->open(paths);
        }
    });
    event->setDropAction(Qt::CopyAction); // Never a move, which would delete the user's file.
    event->accept();
}

} // namespace voxcaliper::ui
