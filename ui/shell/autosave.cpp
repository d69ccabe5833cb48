#include "ui/shell/autosave.h"

#include "engine/io/formats.h"
#include "ui/shell/preferences.h"

#include <QDir>
#include <QStandardPaths>
#include <QUuid>

namespace voxcaliper::ui {

namespace {

QDir autosaveFolder() {
    return {QStandardPaths::writableLocation(QStandardPaths::GenericDataLocation) +
            "/voxcaliper/autosave"};
}

} // namespace

Autosave::Autosave()
    : Autosave(autosaveFolder().filePath(QUuid::createUuid().toString(QUuid::Id128) + ".voxcal")) {}

Autosave::Autosave(const QString& path) : path_(path), lock_(path + ".lock") {
    lock_.setStaleLockTime(0); // Its age says nothing; only its process's end frees it.
}

std::vector<std::shared_ptr<Autosave>> Autosave::orphans() {
    std::vector<std::shared_ptr<Autosave>> found;
    if (autosaveFolder().exists()) {
        makePrivateFolder(autosaveFolder().path()); // It may hold an earlier release's files.
    }
    for (const QFileInfo& file :
         autosaveFolder().entryInfoList({"*.voxcal"}, QDir::Files, QDir::Time)) {
        if (auto orphan = std::make_shared<Autosave>(file.filePath()); orphan->lock_.tryLock()) {
            found.push_back(std::move(orphan));
        }
    }
    return found;
}

void Autosave::write(const Project& project) {
    if (!lock_.isLocked() && !(makePrivateFolder(autosaveFolder().path()) && lock_.tryLock())) {
        throw io::fileError("write", path(), "Its folder is full or cannot be written to.");
    }
    writeProject(path(), project);
    QFile::setPermissions(path_, QFile::ReadOwner | QFile::WriteOwner);
}

void Autosave::remove() {
    QFile::remove(path_);
    lock_.unlock();
}

} // namespace voxcaliper::ui
