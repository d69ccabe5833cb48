#include "ui/opener.h"

#include "engine/io/formats.h"
#include "engine/off_thread.h"
#include "engine/source_files.h"
#include "ui/autosave.h"
#include "ui/detections/detection_files.h"
#include "ui/dialogs.h"
#include "ui/file_dialogs.h"
#include "ui/labelling/label_files.h"
#include "ui/loading.h"
#include "ui/main_window.h"
#include "ui/project_keeper.h"
#include "ui/series_browser.h"
#include "ui/session.h"
#include "ui/views/view_grid.h"

#include <QFileInfo>

namespace voxcaliper::ui {

namespace fs = std::filesystem;

namespace {

QString fileFilters(bool withProjects) {
    QStringList patterns{"DICOMDIR"};
    for (const io::Format& format : io::formats()) {
        for (const auto* endings : {&format.endings, &format.readOnlyEndings}) {
            for (const std::string& ending : *endings) {
                if (!format.isDerived()) {
                    patterns << '*' + QString::fromStdString(ending)
                             << '*' + QString::fromStdString(ending).toUpper();
                }
            }
        }
    }
    return withProjects
               ? Opener::tr(
                     "Images, annotations and projects (*.voxcal *.json *.csv %1);;All files (*)")
                     .arg(patterns.join(' '))
               : Opener::tr("Images (%1);;All files (*)").arg(patterns.join(' '));
}

QStringList askForPaths(QWidget* parent, const QString& title, bool withProjects) {
    return askForFileList(parent, title, fileFilters(withProjects));
}

} // namespace

Opener::Opener(MainWindow& window, bool isAttended)
    : QObject(&window), window_(window), isAttended_(isAttended) {}

void Opener::open(const QStringList& paths, const std::optional<Document>& steps,
                  std::optional<int> series) {
    if (paths.isEmpty()) {
        return;
    }
    const fs::path first = paths.front().toStdString();
    if (const std::optional<DetectionFiles> files = detectionFilesAmong(paths)) {
        if (paths.size() > 1 + (files->truth.empty() ? 0 : 1) + (files->images.empty() ? 0 : 1)) {
            emit window_.session().failed(
                tr("Open one detector's results, with at most one truth and one image or folder."));
        } else {
            openDetections(window_, *files, steps, isAttended_);
        }
        return;
    }
    if (io::hasEnding(first, ".json")) {
        openAnnotations(window_, paths, steps, isAttended_);
        return;
    }
    if (!io::hasEnding(first, projectEnding)) {
        const auto openAsOne = [=, this] {
            chooseSeries(paths, series, [this, steps](const Sources& sources) {
                openSources(window_.session(), sources, steps);
            });
        };
        if (steps.value_or(window_.session().document()).task == labelTask && paths.size() == 1 &&
            !series && QFileInfo(first).isDir()) {
            openPictures(window_, paths.front(), steps, openAsOne);
        } else {
            openAsOne();
        }
        return;
    }
    const auto project = std::make_shared<Project>();
    const auto read = [project, first](Evaluator&, const Device& device) {
        runOffThread(device, [&](const Device&) { *project = readProject(first); });
    };
    window_.session().run("Opening " + first.filename().string(), read,
                          [this, project, first] { openProject(*project, first, true); });
}

void Opener::addLayers(const QStringList& paths) {
    if (!paths.isEmpty()) {
        chooseSeries(paths, {}, [this](const Sources& sources) {
            if (!window_.session().document().isEmpty()) {
                addSources(window_.session(), sources);
            }
        });
    }
}

void Opener::chooseSeries(const QStringList& paths, std::optional<int> first,
                          const std::function<void(const Sources&)>& done) {
    Sources wanted;
    for (const QString& path : paths) {
        wanted.push_back(Source::ofFile(fs::absolute(path.toStdString()),
                                        {.series = wanted.empty() ? first : std::nullopt}));
    }
    const auto lists = std::make_shared<std::vector<std::vector<io::Series>>>(wanted.size());
    const auto list = [wanted, lists](Evaluator&, const Device& device) {
        runOffThread(device, [&](const Device& cpu) {
            for (std::size_t i = 0; i < wanted.size(); ++i) {
                if (!wanted[i].options.series) {
                    lists->at(i) = io::listSeries(wanted[i].path, cpu);
                }
            }
        });
    };
    window_.session().run(
        "Looking into " + wanted.front().name(), list, [this, wanted, lists, done] {
            Sources sources;
            for (std::size_t i = 0; i < wanted.size(); ++i) {
                const std::vector<io::Series>& all = lists->at(i);
                if (all.empty()) {
                    sources.push_back(wanted[i]);
                    continue;
                }
                const std::vector<int> chosen =
                    isAttended_ ? askForSeries(&window_, wanted[i].name(), all) : std::vector{0};
                if (chosen.empty()) {
                    return;
                }
                for (const int series : chosen) {
                    sources.push_back(Source::ofFile(
                        wanted[i].path, {.series = series, .seriesId = all[series].id}));
                }
            }
            done(sources);
        });
}

bool Opener::locateSources(Document& document) {
    // Of many items some may never have been there, and each says so when its turn comes.
    while (const std::optional<fs::path> missing = firstMissingSource(
               {.items = Items({document.item()}), .detections = document.detections})) {
        const QString name = QString::fromStdString(missing->filename().string());
        const int answer =
            askToDecide(&window_, tr("Where is \"%1\" now?").arg(name),
                        tr("The project expects it at \"%1\", and it is not there.")
                            .arg(QString::fromStdString(missing->string())),
                        {tr("Find the file\u2026"), tr("Find the folder\u2026"), tr("Cancel")});
        if (answer == 2) {
            return false;
        }
        const QString title = tr("Find %1").arg(name);
        const QString found =
            answer == 0 ? askForFile(&window_, title) : askForDirectory(&window_, title);
        if (!found.isEmpty()) {
            relocateSources(document, *missing, found.toStdString());
        }
    }
    return true;
}

void Opener::openProject(Project project, const fs::path& path, bool isSaved,
                         const std::function<void()>& done) {
    const Document stored = project.document;
    if (isAttended_ && !locateSources(project.document)) {
        return;
    }
    isSaved = isSaved && project.document == stored;
    reopen(window_.session(), project.document,
           [=, this, cameras = project.cameras](bool isUnchanged) {
               if (cameras) {
                   window_.views().restore(*cameras);
               }
               window_.keeper().adopt(path.empty() ? path : fs::absolute(path),
                                      isSaved && isUnchanged);
               emit window_.session().opened(path);
               if (done) {
                   done();
               }
           });
}

bool Opener::offerRecovery(bool hasOtherPlans) {
    for (const std::shared_ptr<Autosave>& orphan : Autosave::orphans()) {
        Project project;
        try {
            project = readProject(orphan->path());
        } catch (const Error& error) {
            emit window_.session().warned(error.what());
            continue;
        }
        const QString name = QString::fromStdString(project.document.nameOf(Ref(mainRole)));
        const QString time =
            QLocale().toString(QFileInfo(orphan->path()).lastModified(), QLocale::ShortFormat);
        const int answer = askToDecide(
            &window_, tr("Recover the unsaved work on \"%1\"?").arg(name),
            tr("Voxcaliper ended without saving it. The last change was at %1.").arg(time) +
                (hasOtherPlans ? tr(" It opens in place of what you asked for.") : ""),
            {tr("Recover"), tr("Discard"), tr("Ask again next time")});
        if (answer == 0) {
            // It must not be saved over a project that has moved on since.
            const bool isOutdated = QFileInfo(project.savedAs).lastModified() >
                                    QFileInfo(orphan->path()).lastModified();
            openProject(project, isOutdated ? "" : project.savedAs, false, [this, orphan] {
                window_.session().forgetHistory();
                // The old copy goes only once this window has made its own.
                if (window_.keeper().autosaveNow()) {
                    orphan->remove();
                }
            });
            return true;
        }
        if (answer == 1) {
            orphan->remove();
        }
    }
    return false;
}

void Opener::askForFiles() {
    open(askForPaths(&window_, tr("Open"), true));
}

void Opener::askForFolder() {
    if (const QString path =
            askForDirectory(&window_, tr("Open a folder of DICOM files or slices"));
        !path.isEmpty()) {
        open({path});
    }
}

void Opener::askForLayers() {
    addLayers(askForPaths(&window_, tr("Add a layer"), false));
}

} // namespace voxcaliper::ui
