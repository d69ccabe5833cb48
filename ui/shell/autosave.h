#pragma once

#include "engine/project/project.h"

#include <QLockFile>

namespace voxcaliper::ui {

/// One window's file of unsaved work in the user's data folder. It is locked while that window
/// lives, so one whose lock is free was left by a crash. Any one thread may use it at a time.
class Autosave {
public:
    /// A new one, which has no file until it is written.
    Autosave();
    explicit Autosave(const QString& path);

    /// Those that no living window holds, newest first; each is held from now on.
    static std::vector<std::shared_ptr<Autosave>> orphans();

    std::filesystem::path path() const { return path_.toStdString(); }
    /// Throws Error.
    void write(const Project& project);
    void remove();

private:
    QString path_;
    QLockFile lock_;
};

} // namespace voxcaliper::ui
