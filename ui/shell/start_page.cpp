#include "ui/shell/start_page.h"

#include "engine/sources/samples.h"
#include "engine/tasks/task.h"
#include "ui/shell/preferences.h"
#include "ui/widgets/widgets.h"

#include <QBoxLayout>
#include <QLabel>
#include <QPushButton>
#include <QScrollArea>

namespace voxcaliper::ui {

namespace {

constexpr auto recentKey = "recentFiles";
constexpr int pageWidth = 720;

QPushButton* makeButton(const QString& text, const char* role) {
    auto* button = new QPushButton(QString(text).replace('&', "&&"));
    button->setProperty("role", role);
    button->setCursor(Qt::PointingHandCursor);
    return button;
}

} // namespace

StartPage::StartPage() : recent_(new QVBoxLayout) {
    QLabel* logo = makeLabel();
    logo->setPixmap(icon("voxcaliper").pixmap(64));
    auto* titles = new QVBoxLayout;
    titles->setSpacing(0);
    titles->addWidget(makeLabel("Voxcaliper", "title"));
    titles->addWidget(
        makeLabel(tr("Measure images and volumes exactly, while you drag the slider."), "help"));
    auto* header = new QHBoxLayout;
    header->setSpacing(16);
    header->addWidget(logo);
    header->addLayout(titles, 1);

    auto* page = new QWidget;
    page->setFixedWidth(pageWidth);
    auto* column = new QVBoxLayout(page);
    column->setSpacing(10);
    column->addLayout(header);
    column->addSpacing(8);
    column->addWidget(makeDropZone());
    column->addSpacing(8);
    column->addLayout(recent_);
    column->addWidget(makeLabel(tr("TRY A SAMPLE"), "heading"));
    column->addLayout(makeSamples());
    recent_->setSpacing(0);
    auto* centred = new QWidget;
    auto* around = new QVBoxLayout(centred);
    around->setContentsMargins({});
    around->addStretch(2);
    around->addWidget(page, 0, Qt::AlignHCenter);
    around->addStretch(3);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(makeScrolling(centred));
    centred->setObjectName("startPage");
    listRecent();
}

QWidget* StartPage::makeDropZone() const {
    QPushButton* file = makeButton(tr("Open a file\u2026"), "primary");
    QPushButton* folder = makeButton(tr("Open a folder\u2026"), nullptr);
    connect(file, &QPushButton::clicked, this, &StartPage::fileWanted);
    connect(folder, &QPushButton::clicked, this, &StartPage::folderWanted);
    QPushButton* pictures = makeButton(tr("Label a folder\u2026"), nullptr);
    connect(pictures, &QPushButton::clicked, this, &StartPage::picturesWanted);
    QPushButton* detections = makeButton(tr("Review detections\u2026"), nullptr);
    connect(detections, &QPushButton::clicked, this, &StartPage::detectionsWanted);
    auto* buttons = new QHBoxLayout;
    buttons->addStretch();
    buttons->addWidget(file);
    buttons->addWidget(folder);
    buttons->addWidget(pictures);
    buttons->addWidget(detections);
    buttons->addStretch();
    QLabel* formats =
        makeLabel("DICOM, NIfTI, NRRD, TIFF, CZI, ND2, LIF, OME-Zarr, PNG, JPEG and more", "help");
    formats->setAlignment(Qt::AlignHCenter);

    auto* zone = new QFrame;
    zone->setObjectName("dropZone");
    auto* layout = new QVBoxLayout(zone);
    layout->setContentsMargins(24, 18, 24, 18);
    layout->addWidget(makeLabel(tr("Drop an image, a volume or a folder here"), "figure"), 0,
                      Qt::AlignHCenter);
    layout->addWidget(formats);
    layout->addSpacing(8);
    layout->addLayout(buttons);
    return zone;
}

QLayout* StartPage::makeSamples() {
    auto* grid = new QGridLayout;
    std::set<std::string> listed;
    for (const Task& task : tasks()) {
        if (task.pipeline.steps().empty() || task.isRecipe) {
            continue;
        }
        for (const std::string& id : task.samples) {
            if (!listed.insert(id).second) {
                continue;
            }
            const Sample& sample = sampleNamed(id);
            QPushButton* button =
                makeButton(QString::fromStdString("  " + task.label + ": " + sample.label + "\n  " +
                                                  sample.description),
                           "sample");
            button->setObjectName(QString::fromStdString("sample." + id));
            button->setIcon(icon(QString::fromStdString("sample_" + id)));
            button->setIconSize({40, 40});
            button->setToolTip(QString::fromStdString(task.question));
            connect(button, &QPushButton::clicked, this,
                    [this, &task, &id] { emit sampleChosen(task.id, id); });
            grid->addWidget(button, grid->count() / 2, grid->count() % 2);
        }
    }
    return grid;
}

void StartPage::remember(const QString& path) {
    constexpr int mostFiles = 5;
    QStringList paths = preference(recentKey).toStringList();
    paths.removeAll(path);
    paths.prepend(path);
    storePreferences({{recentKey, paths.mid(0, mostFiles)}});
    listRecent();
}

void StartPage::listRecent() {
    clearLayout(recent_);
    const QStringList paths = preference(recentKey).toStringList();
    if (!paths.isEmpty()) {
        recent_->addWidget(makeLabel(tr("RECENT"), "heading"));
    }
    for (const QString& path : paths) {
        QPushButton* link =
            makeButton(fontMetrics().elidedText(path, Qt::ElideLeft, pageWidth - 80), "link");
        link->setObjectName("recent");
        connect(link, &QPushButton::clicked, this, [this, path] { emit pathChosen(path); });
        recent_->addWidget(link);
    }
}

} // namespace voxcaliper::ui
