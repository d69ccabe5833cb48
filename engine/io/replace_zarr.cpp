#include "engine/io/replace_zarr.h"

#include "engine/io/instruments/scenes.h"
#include "engine/io/replace_file.h"
#include "engine/io/temporary_path.h"
#include "kernels/runtime/platform.h"

namespace voxcaliper::io {

namespace fs = std::filesystem;

void checkReplaceableZarr(const fs::path& path) {
    std::error_code ignored;
    if (!fs::is_directory(path, ignored) && !fs::exists(path, ignored)) {
        checkReplaceable(path);
    } else if (!fs::is_directory(path, ignored) ||
               (!isZarr(path) && !fs::is_empty(path, ignored))) {
        throw fileError("write", path, "It exists and is not a Zarr; choose another name.");
    } else if ((fs::status(path, ignored).permissions() & fs::perms::owner_write) ==
               fs::perms::none) {
        throw fileError("write", path, "It is write-protected.");
    }
}

bool wouldReplace(const fs::path& output, const std::vector<fs::path>& files) {
    std::error_code ignored;
    const auto liesInIt =
        [&, folder = (fs::weakly_canonical(output, ignored) / "").string()](const fs::path& file) {
            return fs::weakly_canonical(file, ignored).string().starts_with(folder);
        };
    return isAmong(output, files) || (fs::is_directory(output, ignored) && isZarr(output) &&
                                      std::ranges::any_of(files, liesInIt));
}

void replaceZarr(const fs::path& path, const ZarrWriter& write) {
    checkReplaceableZarr(path);
    namingTheFile("write", path, [&] {
        const fs::path target = fs::weakly_canonical(fs::absolute(path)); // Writes through a link.
        const StagingFolder staging(target);
        const fs::path fresh = staging.path() / "new";
        const fs::path left = staging.path() / "left";
        fs::remove_all(left);
        fs::remove_all(staging.path() / "old");
        if (fs::is_directory(fs::symlink_status(fresh))) {
            fs::rename(fresh, left);
        }
        fs::remove(fresh);
        fs::create_directory(fresh);
        write(fresh, left);
        for (const fs::path& entry : fs::recursive_directory_iterator(fresh)) {
            platform::flushToDisk(entry);
        }
        platform::flushToDisk(fresh);
        staging.moveIntoPlace(fresh);
        platform::flushToDisk(target.parent_path());
    });
}

} // namespace voxcaliper::io
