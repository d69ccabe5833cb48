#pragma once

#include "ui/shell/autosave.h"

#include <QDateTime>
#include <QThreadPool>
#include <QTimer>

namespace voxcaliper::ui {

struct Workbench;

/// Knows what is unsaved, saves it, keeps a copy of it against a crash, and titles the window.
/// It does without the engine thread, so that no computation delays or prevents saving.
class ProjectKeeper : public QObject {
    Q_OBJECT

public:
    /// Unattended, it asks nothing and keeps no copy.
    ProjectKeeper(Workbench& bench, bool isAttended);

    bool hasUnsavedWork() const;
    /// The open document is that of the project at `path`, which may be empty.
    void adopt(const std::filesystem::path& path, bool isSaved);

    /// These return whether the work is now on disk.
    bool save();
    bool saveAs();
    bool autosaveNow();

    /// These offer to save what would be lost, and return false where the user stays.
    bool mayLeave();

    bool mayQuit();

signals:
    void saved(const std::filesystem::path& path);

private:
    static void keepViewedArrays(const Document& document);
    struct ProjectFile {
        std::filesystem::path path;
        /// Empty where the file holds something else.
        Document contents;
        QDateTime writtenAt;
    };

    /// Of the open document; null for one that was never a project.
    const ProjectFile* file() const;
    /// The steps go along to another image, and layer settings mean little without their own.
    bool mayChangeImage();
    Project snapshot() const;
    bool saveTo(const std::filesystem::path& path);
    void documentWasChanged();
    void startAutosave();

    Workbench& bench_;
    bool isAttended_;
    /// By their documents' openings, since undo can go back to an earlier project.
    std::map<std::uint64_t, ProjectFile> files_;
    QTimer delay_;
    Autosave autosave_;
    std::atomic<bool> hasFailed_ = false;
    /// One thread, so that writing and removing stay in order. Last, so that it ends first.
    QThreadPool writer_;
};

} // namespace voxcaliper::ui
