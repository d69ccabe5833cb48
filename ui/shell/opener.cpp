#include "ui/shell/opener.h"

#include "engine/graph/off_thread.h"
#include "engine/io/formats.h"
#include "engine/io/instruments/scenes.h"
#include "engine/sources/source_files.h"
#include "engine/sources/sources.h"
#include "ui/session/session.h"
#include "ui/shell/autosave.h"
#include "ui/shell/loading.h"
#include "ui/shell/project_keeper.h"
#include "ui/shell/series_browser.h"
#include "ui/shell/workbench.h"
#include "ui/views/view_grid.h"
#include "ui/widgets/dialogs.h"
#include "ui/widgets/file_dialogs.h"

#include <QFileInfo>
#include <QMainWindow>

namespace voxcaliper::ui {

namespace fs = std::filesystem;

namespace {

/// A file dialog enters a Zarr, so people pick its metadata.
fs::path imageMeantBy(const QString& picked) {
    const fs::path path = fs::absolute(picked.toStdString());
    return io::isZarrMetadata(path) ? path.parent_path() : path;
}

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

Opener::Opener(Workbench& bench, bool isAttended)
    : QObject(bench.window), bench_(bench), isAttended_(isAttended) {
    connect(bench.session, &Session::fileWanted, this, &Opener::askForInput);
}

void Opener::open(const QStringList& paths, const std::optional<Document>& steps,
                  std::optional<int> series) {
    if (paths.isEmpty()) {
        return;
    }
    const fs::path first = paths.front().toStdString();
    // Qt has replaced the bytes that it could not decode.
    if (paths.front().contains(QChar::ReplacementCharacter) && !QFileInfo::exists(paths.front())) {
        emit bench_.session->failed(tr("Cannot open \"%1\": Its name is not in UTF-8. Rename it, "
                                       "or run a batch on its folder.")
                                        .arg(paths.front()));
        return;
    }
    const Request request{paths, steps, series, isAttended_, [=, this] {
                              chooseSeries(paths, series, [this, steps](const Sources& sources) {
                                  openSources(*bench_.session, sources, steps);
                              });
                          }};
    if (std::ranges::any_of(routes_, [&](const Route& route) { return route(request); })) {
        return;
    }
    if (!io::hasEnding(first, projectEnding)) {
        request.openAsImages();
        return;
    }
    const auto project = std::make_shared<Project>();
    const auto read = [project, first](Evaluator&, const Device& device) {
        runOffThread(device, [&](const Device&) { *project = readProject(first); });
    };
    bench_.session->runOpening("Opening " + first.filename().string(), read,
                               [this, project, first] { openProject(*project, first, true); });
}

void Opener::addImage(const QString& path) {
    chooseSeries({path}, {}, [this](const Sources& sources) { addItem(*bench_.session, sources); });
}

void Opener::addLayers(const QStringList& paths, const UseOfLayer& use) {
    if (!paths.isEmpty()) {
        chooseSeries(paths, {}, [this, use](const Sources& sources) {
            if (!bench_.session->document().isEmpty()) {
                addSources(*bench_.session, sources, use);
            }
        });
    }
}

void Opener::chooseSeries(const QStringList& paths, std::optional<int> first,
                          const std::function<void(const Sources&)>& done) {
    Sources wanted;
    for (const QString& path : paths) {
        wanted.push_back(
            fileSource(imageMeantBy(path), {.series = wanted.empty() ? first : std::nullopt}));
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
    bench_.session->runOpening(
        "Looking into " + wanted.front().name(), list, [this, wanted, lists, done] {
            Sources sources;
            for (std::size_t i = 0; i < wanted.size(); ++i) {
                const std::vector<io::Series>& all = lists->at(i);
                if (all.empty()) {
                    sources.push_back(wanted[i]);
                    continue;
                }
                const std::vector<int> chosen =
                    isAttended_ ? askForSeries(bench_.window, wanted[i].name(), all)
                                : std::vector{0};
                if (chosen.empty()) {
                    return;
                }
                for (const int series : chosen) {
                    sources.push_back(
                        fileSource(wanted[i].path, {.series = series, .seriesId = all[series].id}));
                }
            }
            done(sources);
        });
}

bool Opener::locateSources(Document& document) const {
    // Of many items some may never have been there, and each says so when its turn comes.
    while (const std::optional<fs::path> missing = firstMissingSource(
               {.items = Items({document.item()}), .attached = document.attached})) {
        const QString name = QString::fromStdString(missing->filename().string());
        const int answer =
            askToDecide(bench_.window, tr("Where is \"%1\" now?").arg(name),
                        tr("The project expects it at \"%1\", and it is not there.")
                            .arg(QString::fromStdString(missing->string())),
                        {tr("Find the file\u2026"), tr("Find the folder\u2026"), tr("Cancel")});
        if (answer == 2) {
            return false;
        }
        const QString title = tr("Find %1").arg(name);
        const QString found =
            answer == 0 ? askForFile(bench_.window, title) : askForDirectory(bench_.window, title);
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
    reopen(
        *bench_.session, project.document, [=, this, cameras = project.cameras](bool isUnchanged) {
            if (cameras) {
                bench_.views->restore(*cameras);
            }
            bench_.keeper->adopt(path.empty() ? path : fs::absolute(path), isSaved && isUnchanged);
            emit bench_.session->opened(path);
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
            emit bench_.session->warned(error.what());
            continue;
        }
        const QString name = QString::fromStdString(project.document.nameOf(Ref(mainRole)));
        const QString time =
            QLocale().toString(QFileInfo(orphan->path()).lastModified(), QLocale::ShortFormat);
        const int answer = askToDecide(
            bench_.window, tr("Recover the unsaved work on \"%1\"?").arg(name),
            tr("Voxcaliper ended without saving it. The last change was at %1.").arg(time) +
                (hasOtherPlans ? tr(" It opens in place of what you asked for.") : ""),
            {tr("Recover"), tr("Discard"), tr("Ask again next time")});
        if (answer == 0) {
            // It must not be saved over a project that has moved on since.
            const bool isOutdated = QFileInfo(project.savedAs).lastModified() >
                                    QFileInfo(orphan->path()).lastModified();
            openProject(project, isOutdated ? "" : project.savedAs, false, [this, orphan] {
                bench_.session->forgetHistory();
                // The old copy goes only once this window has made its own.
                if (bench_.keeper->autosaveNow()) {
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
    open(askForPaths(bench_.window, tr("Open"), true));
}

void Opener::askForFolder() {
    if (const QString path =
            askForDirectory(bench_.window, tr("Open a folder of DICOM files or slices, or a Zarr"));
        !path.isEmpty()) {
        open({path});
    }
}

void Opener::askForLayers() {
    addLayers(askForPaths(bench_.window, tr("Add a layer"), false));
}

void Opener::askForFolderAsLayer() {
    if (const QString path =
            askForDirectory(bench_.window, tr("Add a folder of DICOM files or slices, or a Zarr"));
        !path.isEmpty()) {
        addLayers({path});
    }
}

void Opener::askForInput(const std::string& step, const std::string& port) {
    const QString title =
        tr("Open the file for %1")
            .arg(QString::fromStdString(bench_.session->document().pipeline.step(step).label()));
    if (const QString path = askForFile(bench_.window, title, fileFilters(false));
        !path.isEmpty()) {
        addLayers({path}, [step, port](Document& document, const Ref& role) {
            document.pipeline.connect(step, port, role);
        });
    }
}

} // namespace voxcaliper::ui
