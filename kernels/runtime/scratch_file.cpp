#include "kernels/runtime/scratch_file.h"

#include "kernels/runtime/error.h"
#include "kernels/runtime/platform.h"

#include <fmt/format.h>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

namespace voxcaliper::platform {

// /tmp is often held in memory.
std::filesystem::path scratchFolder() {
    for (const char* name : {"VOXCALIPER_SCRATCH", "TMPDIR"}) {
        if (const char* folder = std::getenv(name); folder != nullptr && *folder != 0) {
            return folder;
        }
    }
    return "/var/tmp";
}

bool makePrivateFolder(const std::filesystem::path& path) {
    mkdir(path.c_str(), S_IRWXU);
    struct stat found{};
    return lstat(path.c_str(), &found) == 0 && S_ISDIR(found.st_mode) &&
           found.st_uid == geteuid() && (found.st_mode & (S_IRWXG | S_IRWXO)) == 0;
}

std::string nameOfOwn(const std::string& name) {
    return fmt::format("{}-{}", name, geteuid());
}

ScratchFile::ScratchFile(Index expectedBytes) : folder_(scratchFolder()) {
    std::error_code cause;
    const auto room = static_cast<Index>(std::filesystem::space(folder_, cause).available);
    if (cause) {
        fail(cause.message());
    }
    if (room < expectedBytes) {
        fail(fmt::format("they need {}, and only {} is free", bytesInWords(expectedBytes),
                         bytesInWords(room)));
    }
    std::string name = folder_ / ".voxcaliper-XXXXXX";
    descriptor_ = mkostemp(name.data(), O_CLOEXEC);
    if (descriptor_ < 0) {
        fail(std::generic_category().message(errno));
    }
    unlink(name.c_str());
}

ScratchFile::ScratchFile(int descriptor, Index size)
    : folder_(scratchFolder()), descriptor_(descriptor), size_(size) {}

std::unique_ptr<ScratchFile> ScratchFile::named(const std::filesystem::path& path) {
    const int descriptor =
        open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, S_IRUSR | S_IWUSR);
    if (descriptor < 0) {
        return nullptr;
    }
    if (flock(descriptor, LOCK_EX | LOCK_NB) != 0) {
        close(descriptor);
        return nullptr;
    }
    return std::unique_ptr<ScratchFile>(
        new ScratchFile(descriptor, lseek(descriptor, 0, SEEK_END)));
}

ScratchFile::~ScratchFile() {
    close(descriptor_);
}

Index ScratchFile::append(std::span<const char> bytes) {
    const Index start = size_.fetch_add(std::ssize(bytes));
    for (Index offset = start; !bytes.empty();) {
        const ssize_t done = pwrite(descriptor_, bytes.data(), bytes.size(), offset);
        if (done < 0) {
            fail(std::generic_category().message(errno));
        }
        bytes = bytes.subspan(done);
        offset += done;
    }
    return start;
}

void ScratchFile::read(Index offset, std::span<char> bytes) const {
    if (const ssize_t done = pread(descriptor_, bytes.data(), bytes.size(), offset);
        done != std::ssize(bytes)) {
        fail(std::generic_category().message(done < 0 ? errno : EIO));
    }
}

void ScratchFile::fail(const std::string& cause) const {
    throw Error(fmt::format("Cannot keep scratch files in \"{}\": {}. Make room there, or set "
                            "VOXCALIPER_SCRATCH to another folder.",
                            folder_.string(), cause));
}

} // namespace voxcaliper::platform
