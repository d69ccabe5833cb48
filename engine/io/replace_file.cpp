#include "engine/io/replace_file.h"

#include "engine/io/formats.h"
#include "engine/io/replace_zarr.h"
#include "engine/io/temporary_path.h"
#include "kernels/runtime/platform.h"

#include <algorithm>
#include <fstream>

namespace voxcaliper::io {

namespace fs = std::filesystem;

namespace {

/// Those that it has, or else those that the umask or the folder gives a new file.
fs::perms permissionsFor(const fs::path& target) {
    constexpr auto readAndWriteForAll = static_cast<fs::perms>(0666);
    if (fs::exists(target)) {
        return fs::status(target).permissions();
    }
    return fs::status(TemporaryPath(target.parent_path(), "", readAndWriteForAll).path())
        .permissions();
}

} // namespace

void checkReplaceable(const fs::path& path) {
    std::error_code ignored;
    const fs::file_status status = fs::status(path, ignored);
    if (fs::exists(status) && !fs::is_regular_file(status)) {
        throw fileError("write", path,
                        "It exists and is not an ordinary file; choose another name.");
    }
    // Renaming over it would succeed.
    if (fs::exists(status) && (status.permissions() & fs::perms::owner_write) == fs::perms::none) {
        throw fileError("write", path, "It is write-protected.");
    }
    if (!fs::is_directory(fs::absolute(path, ignored).parent_path(), ignored)) {
        throw fileError("write", path,
                        "Its folder does not exist; create it, or choose another folder.");
    }
}

void replaceFile(const fs::path& path, const std::string& ending,
                 const std::function<void(const fs::path&)>& write) {
    checkReplaceable(path);
    namingTheFile("write", path, [&] {
        const fs::path target = fs::weakly_canonical(fs::absolute(path)); // Writes through a link.
        const TemporaryPath staging(target.parent_path(), ending);
        write(staging.path());
        platform::flushToDisk(staging.path());
        fs::permissions(staging.path(), permissionsFor(target));
        fs::rename(staging.path(), target);
        platform::flushToDisk(target.parent_path());
    });
}

void replaceFile(const fs::path& path, const std::function<void(std::ostream&)>& write) {
    replaceFile(path, "", [&](const fs::path& staging) {
        std::ofstream file(staging, std::ios::binary);
        write(file);
        if (file.close(); !file) {
            throw systemError();
        }
    });
}

bool isAmong(const fs::path& path, const std::vector<fs::path>& files) {
    std::error_code ignored;
    return std::ranges::any_of(
        files, [&](const fs::path& file) { return fs::equivalent(path, file, ignored); });
}

void checkIsNoInput(const fs::path& output, const std::vector<fs::path>& inputs) {
    if (wouldReplace(output, inputs)) {
        throw fileError("write", output,
                        "It is an input, and would be lost. Choose another name, unless you mean "
                        "to replace it (--overwrite-input).");
    }
}

} // namespace voxcaliper::io
