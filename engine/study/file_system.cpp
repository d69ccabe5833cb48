#include "engine/study/file_system.h"

#include "engine/io/formats.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace voxcaliper {

namespace {

std::int64_t nanosecondsOf(const timespec& time) {
    constexpr std::int64_t perSecond = 1'000'000'000;
    constexpr std::int64_t mostSeconds = std::numeric_limits<std::int64_t>::max() / perSecond - 1;
    return std::clamp<std::int64_t>(time.tv_sec, -mostSeconds, mostSeconds) * perSecond +
           time.tv_nsec;
}

struct flock lockOn(short kind, std::int64_t first, std::int64_t count) {
    return {.l_type = kind, .l_whence = SEEK_SET, .l_start = first, .l_len = count};
}

} // namespace

FileState stateOf(const std::filesystem::path& file) {
    struct stat status{};
    if (stat(file.c_str(), &status) != 0) {
        return {};
    }
    return {status.st_size, nanosecondsOf(status.st_mtim), nanosecondsOf(status.st_ctim),
            status.st_ino};
}

FileLocks::FileLocks(const std::filesystem::path& file)
    : descriptor_(open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, DEFFILEMODE)) {
    if (descriptor_ < 0) {
        throw io::systemError();
    }
}

FileLocks::~FileLocks() {
    close(descriptor_);
}

bool FileLocks::take(std::int64_t number) const {
    struct flock lock = lockOn(F_WRLCK, number, 1);
    return fcntl(descriptor_, F_OFD_SETLK, &lock) == 0 || (errno != EAGAIN && errno != EACCES);
}

void FileLocks::release(std::int64_t number) const {
    struct flock lock = lockOn(F_UNLCK, number, 1);
    fcntl(descriptor_, F_OFD_SETLK, &lock);
}

bool FileLocks::isAnyHeld(std::int64_t first, std::int64_t end) const {
    struct flock lock = lockOn(F_WRLCK, first, end - first);
    return first < end && fcntl(descriptor_, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

} // namespace voxcaliper
