#include "engine/io/temporary_path.h"

#include "engine/io/formats.h"

#include <fmt/format.h>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <random>

namespace voxcaliper::io {

TemporaryPath::TemporaryPath(const std::filesystem::path& folder, const std::string& ending,
                             std::filesystem::perms permissions)
    : path_(folder / fmt::format("{}{:08x}{}", temporaryPrefix, std::random_device()(), ending)) {
    // Narrowing the permissions afterwards would not shut out a reader who has it open by then.
    const int file = ::open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                            static_cast<mode_t>(permissions));
    if (file < 0) {
        throw systemError();
    }
    close(file);
}

TemporaryPath::~TemporaryPath() {
    std::error_code ignored;
    std::filesystem::remove(path_, ignored);
}

// Its name follows from the target's, and does not end as that does.
StagingFolder::StagingFolder(std::filesystem::path target)
    : target_(std::move(target)),
      path_(target_.parent_path() /
            fmt::format("{}{}.part", temporaryPrefix, target_.filename().string())) {
    if (mkdir(path_.c_str(), S_IRWXU) != 0 && errno != EEXIST) {
        throw systemError();
    }
    lock_ = ::open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (lock_ < 0) {
        throw systemError();
    }
    // Some network file systems have no locks.
    if (flock(lock_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        close(lock_);
        throw Error("Another run is writing it; wait for that, or choose another name.");
    }
}

StagingFolder::~StagingFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
    close(lock_);
}

void StagingFolder::moveIntoPlace(const std::filesystem::path& entry) const {
    if (renameat2(AT_FDCWD, entry.c_str(), AT_FDCWD, target_.c_str(), RENAME_EXCHANGE) == 0) {
        return;
    }
    // There is no target yet, or the file system cannot exchange.
    if (std::filesystem::exists(target_)) {
        std::filesystem::rename(target_, path_ / "old");
    }
    std::filesystem::rename(entry, target_);
}

} // namespace voxcaliper::io
