#include "ui/shell/project_keeper.h"

#include "engine/tasks/task.h"
#include "kernels/runtime/error.h"
#include "ui/session/session.h"
#include "ui/shell/workbench.h"
#include "ui/views/view_grid.h"
#include "ui/widgets/dialogs.h"
#include "ui/widgets/file_dialogs.h"
#include "ui/widgets/widgets.h"

#include <QFileInfo>
#include <QMainWindow>

namespace voxcaliper::ui {

namespace {

/// Whether there is more to it than a file that could simply be opened again.
bool holdsWork(const Item& item) {
    return item.sources.size() > 1 || item.hasCorrections() ||
           item.sources.front().calibration != Calibration();
}

bool holdsWork(const Items& items) {
    return std::ranges::any_of(std::views::iota(std::size_t{0}, items.size()),
                               [&](std::size_t i) { return holdsWork(items[i]); });
}

bool holdsWork(const Document& document) {
    return !document.styles.empty() || document.pipeline != taskNamed(taskOf(document)).pipeline ||
           document.attached.holdsHandWork() || holdsWork(document.items);
}

} // namespace

ProjectKeeper::ProjectKeeper(Workbench& bench, bool isAttended)
    : QObject(bench.window), bench_(bench), isAttended_(isAttended) {
    bench.session->guardOpeningsWith(
        [this](bool keepsSteps) { return keepsSteps ? mayChangeImage() : mayLeave(); });
    writer_.setMaxThreadCount(1);
    delay_.setSingleShot(true);
    delay_.setInterval(1000);
    connect(&delay_, &QTimer::timeout, this, &ProjectKeeper::startAutosave);
    connect(bench.session, &Session::documentChanged, this, &ProjectKeeper::documentWasChanged);
}

const ProjectKeeper::ProjectFile* ProjectKeeper::file() const {
    const auto found = files_.find(bench_.session->document().opening());
    return found == files_.end() ? nullptr : &found->second;
}

bool ProjectKeeper::hasUnsavedWork() const {
    Document document = bench_.session->document();
    document.currentItem = file() ? file()->contents.currentItem : document.currentItem;
    return !document.isEmpty() && (file() ? file()->contents != document : holdsWork(document));
}

Project ProjectKeeper::snapshot() const {
    return {bench_.session->document(), bench_.views->cameras()};
}

void ProjectKeeper::adopt(const std::filesystem::path& path, bool isSaved) {
    const Document& document = bench_.session->document();
    for (auto& [opening, earlier] : files_) {
        earlier.contents = earlier.path == path ? Document() : earlier.contents;
    }
    files_[document.opening()] = {path, isSaved ? document : Document(),
                                  QFileInfo(path).lastModified()};
    documentWasChanged();
}

void ProjectKeeper::documentWasChanged() {
    const Document& document = bench_.session->document();
    const bool isNamed = file() != nullptr && !file()->path.empty();
    const std::string name = isNamed              ? file()->path.filename().string()
                             : document.isEmpty() ? ""
                                                  : document.nameOf(Ref(mainRole));
    bench_.window->setWindowTitle(QString::fromStdString(name).replace("[*]", "[*][*]") +
                                  (name.empty() ? "[*]" : " [*]"));
    bench_.window->setWindowModified(hasUnsavedWork());
    // Not restarted, so that a long drag is kept on the way.
    if (isAttended_ && !delay_.isActive()) {
        delay_.start();
    }
}

void ProjectKeeper::startAutosave() {
    delay_.stop();
    if (!hasUnsavedWork()) {
        writer_.start([this] { autosave_.remove(); });
        return;
    }
    Project project = snapshot();
    project.savedAs = file() ? file()->path : "";
    writer_.start([this, project] {
        try {
            autosave_.write(project);
            hasFailed_ = false;
        } catch (const Error& error) {
            if (!hasFailed_.exchange(true)) {
                emit bench_.session->warned(
                    tr("Unsaved work is not safe from a crash. %1").arg(error.what()));
            }
        }
    });
}

bool ProjectKeeper::autosaveNow() {
    startAutosave();
    writer_.waitForDone();
    return !hasFailed_;
}

// Python's view() deletes its files when the window closes, unless this mark has gone from beside
// them.
void ProjectKeeper::keepViewedArrays(const Document& document) {
    for (std::size_t i = 0; i < document.items.size(); ++i) {
        for (const Source& source : document.items[i].sources) {
            if (std::error_code absent; source.path.has_parent_path()) {
                std::filesystem::remove(source.path.parent_path() / ".voxcaliper-unsaved", absent);
            }
        }
    }
}

bool ProjectKeeper::saveTo(const std::filesystem::path& path) {
    try {
        writeProject(path, snapshot());
    } catch (const Error& error) {
        emit bench_.session->failed(error.what());
        return false;
    }
    keepViewedArrays(bench_.session->document());
    adopt(path, true);
    startAutosave();
    emit saved(path);
    emit bench_.session->informed(tr("Saved \"%1\".").arg(QString::fromStdString(path.string())));
    return true;
}

bool ProjectKeeper::save() {
    submitTypedText(*bench_.window);
    if (file() == nullptr || file()->path.empty()) {
        return saveAs();
    }
    const std::filesystem::path path = file()->path;
    if (const QFileInfo now(path); now.exists() && now.lastModified() != file()->writtenAt) {
        const int answer = askToDecide(
            bench_.window, tr("Replace \"%1\"?").arg(now.fileName()),
            tr("Another program or window has changed the file since it was opened here."),
            {tr("Save as\u2026"), tr("Replace"), tr("Cancel")});
        if (answer != 1) {
            return answer == 0 && saveAs();
        }
    }
    return saveTo(path);
}

bool ProjectKeeper::saveAs() {
    submitTypedText(*bench_.window);
    const QString name = file() != nullptr && !file()->path.empty()
                             ? QString::fromStdString(file()->path.string())
                             : "project";
    const QString path = askWhereToSave(bench_.window, tr("Save project"), name,
                                        {tr("Voxcaliper project (*.voxcal)")});
    return !path.isEmpty() && saveTo(path.toStdString());
}

bool ProjectKeeper::mayLeave() {
    if (!isAttended_ || !hasUnsavedWork()) {
        return true;
    }
    const Document& document = bench_.session->document();
    const QString name = QString::fromStdString(document.nameOf(Ref(mainRole)));
    const int answer = askToDecide(
        bench_.window,
        document.items.size() > 1
            ? tr("Save the work on all %1 open images first?").arg(document.items.size())
            : tr("Save the work on \"%1\" first?").arg(name),
        tr("If you do not save, your changes to its steps, corrections, "
           "segments, calibration and layers are lost."),
        {tr("Save"), tr("Discard"), tr("Cancel")});
    return answer == 0 ? save() : answer == 1;
}

bool ProjectKeeper::mayChangeImage() {
    const Document& document = bench_.session->document();
    return document.isEmpty() || (file() == nullptr && !holdsWork(document.items)) || mayLeave();
}

bool ProjectKeeper::mayQuit() {
    submitTypedText(*bench_.window);
    if (!mayLeave()) {
        return false;
    }
    delay_.stop();
    isAttended_ = false;
    writer_.waitForDone();
    autosave_.remove();
    return true;
}

} // namespace voxcaliper::ui
