#include "engine/io/temporary_path.h"

#include "engine/io/formats.h"

#include <fmt/format.h>

#include <fcntl.h>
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

} // namespace voxcaliper::io
