#include "engine/io/replace_file.h"

#include "engine/io/formats.h"
#include "engine/io/temporary_path.h"
#include "kernels/runtime/platform.h"

#include <fstream>

namespace voxcaliper::io {

namespace fs = std::filesystem;

void checkReplaceable(const fs::path& path) {
    std::error_code ignored;
    if (fs::exists(path, ignored) && !fs::is_regular_file(path, ignored)) {
        throw fileError("write", path, "It exists and is not an ordinary file.");
    }
    if (!fs::is_directory(fs::absolute(path, ignored).parent_path(), ignored)) {
        throw fileError("write", path, "Its folder does not exist.");
    }
}

void replaceFile(const fs::path& path, const std::string& ending,
                 const std::function<void(const fs::path&)>& write) {
    checkReplaceable(path);
    try {
        const fs::path target = fs::weakly_canonical(fs::absolute(path)); // Writes through a link.
        const TemporaryPath staging(target.parent_path(), ending);
        if (!std::ofstream(staging.path())) {
            throw Error(std::generic_category().message(errno) + ".");
        }
        write(staging.path());
        platform::flushToDisk(staging.path());
        if (fs::exists(target)) {
            fs::permissions(staging.path(), fs::status(target).permissions());
        }
        fs::rename(staging.path(), target);
        platform::flushToDisk(target.parent_path());
    } catch (const Error& error) {
        throw fileError("write", path, error.what());
    } catch (const fs::filesystem_error& error) {
        throw fileError("write", path, error.code().message() + ".");
    }
}

} // namespace voxcaliper::io
