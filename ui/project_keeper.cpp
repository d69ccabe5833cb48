#include "ui/project_keeper.h"

#include "engine/task.h"
#include "kernels/runtime/error.h"
#include "ui/dialogs.h"
#include "ui/file_dialogs.h"
#include "ui/main_window.h"
#include "ui/session.h"
#include "ui/views/view_grid.h"
#include "ui/widgets.h"

#include <QFileInfo>

namespace voxcaliper::ui {

namespace {

/// Whether there is more to it than a file that could simply be opened again.
bool holdsWork(const Item& item) {
    return item.sources.size() > 1 || !item.edits.empty() || !item.rulers.empty() ||
           item.sources.front().calibration != Calibration() || item.labelling != Labelling();
}

bool holdsWork(const Items& items) {
    return std::ranges::any_of(std::views::iota(std::size_t{0}, items.size()),
                               [&](std::size_t i) { return holdsWork(items[i]); });
}

bool holdsWork(const Document& document) {
    return holdsWork(document.items) || document.classes != Classes() || !document.styles.empty() ||
           document.pipeline != taskNamed(document.task).pipeline;
}

} // namespace

ProjectKeeper::ProjectKeeper(MainWindow& window, bool isAttended)
    : QObject(&window), window_(window), isAttended_(isAttended) {
    window.session().guardOpeningsWith(
        [this](bool keepsSteps) { return keepsSteps ? mayChangeImage() : mayLeave(); });
    writer_.setMaxThreadCount(1);
    delay_.setSingleShot(true);
    delay_.setInterval(1000);
    connect(&delay_, &QTimer::timeout, this, &ProjectKeeper::startAutosave);
    connect(&window.session(), &Session::documentChanged, this, &ProjectKeeper::documentWasChanged);
}

const ProjectKeeper::ProjectFile* ProjectKeeper::file() const {
    const auto found = files_.find(window_.session().document().opening());
    return found == files_.end() ? nullptr : &found->second;
}

bool ProjectKeeper::hasUnsavedWork() const {
    Document document = window_.session().document();
    document.currentItem = file() ? file()->contents.currentItem : document.currentItem;
    return !document.isEmpty() && (file() ? file()->contents != document : holdsWork(document));
}

Project ProjectKeeper::snapshot() const {
    return {window_.session().document(), window_.views().cameras()};
}

void ProjectKeeper::adopt(const std::filesystem::path& path, bool isSaved) {
    const Document& document = window_.session().document();
    for (auto& [opening, earlier] : files_) {
        earlier.contents = earlier.path == path ? Document() : earlier.contents;
    }
    files_[document.opening()] = {path, isSaved ? document : Document(),
                                  QFileInfo(path).lastModified()};
    documentWasChanged();
}

void ProjectKeeper::documentWasChanged() {
    const Document& document = window_.session().document();
    const bool isNamed = file() != nullptr && !file()->path.empty();
    const std::string name = isNamed              ? file()->path.filename().string()
                             : document.isEmpty() ? ""
                                                  : document.nameOf(Ref(mainRole));
    window_.setWindowTitle(QString::fromStdString(name).replace("[*]", "[*][*]") +
                           (name.empty() ? "[*]" : " [*]"));
    window_.setWindowModified(hasUnsavedWork());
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
                emit window_.session().warned(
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

bool ProjectKeeper::saveTo(const std::filesystem::path& path) {
    try {
        writeProject(path, snapshot());
    } catch (const Error& error) {
        emit window_.session().failed(error.what());
        return false;
    }
    adopt(path, true);
    startAutosave();
    emit saved(path);
    emit window_.session().informed(tr("Saved \"%1\".").arg(QString::fromStdString(path.string())));
    return true;
}

bool ProjectKeeper::save() {
    submitTypedText(window_);
    if (file() == nullptr || file()->path.empty()) {
        return saveAs();
    }
    const std::filesystem::path path = file()->path;
    if (const QFileInfo now(path); now.exists() && now.lastModified() != file()->writtenAt) {
        const int answer =
            askToDecide(&window_, tr("Replace \"%1\"?").arg(now.fileName()),
                        tr("Something else has changed it since this window read it."),
                        {tr("Save as\u2026"), tr("Replace"), tr("Cancel")});
        if (answer != 1) {
            return answer == 0 && saveAs();
        }
    }
    return saveTo(path);
}

bool ProjectKeeper::saveAs() {
    submitTypedText(window_);
    const QString name = file() != nullptr && !file()->path.empty()
                             ? QString::fromStdString(file()->path.string())
                             : "project";
    const QString path =
        askWhereToSave(&window_, tr("Save project"), name, {tr("Voxcaliper project (*.voxcal)")});
    return !path.isEmpty() && saveTo(path.toStdString());
}

bool ProjectKeeper::mayLeave() {
    if (!isAttended_ || !hasUnsavedWork()) {
        return true;
    }
    const QString name = QString::fromStdString(window_.session().document().nameOf(Ref(mainRole)));
    const int answer = askToDecide(
        &window_, tr("Save the work on \"%1\" first?").arg(name),
        tr("Its steps, objects, calibration, rulers and layers are not saved as they are now."),
        {tr("Save"), tr("Discard"), tr("Cancel")});
    return answer == 0 ? save() : answer == 1;
}

bool ProjectKeeper::mayChangeImage() {
    const Document& document = window_.session().document();
    return document.isEmpty() || (file() == nullptr && !holdsWork(document.items)) || mayLeave();
}

bool ProjectKeeper::mayQuit() {
    submitTypedText(window_);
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
