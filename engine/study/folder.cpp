#include "engine/study/folder.h"

#include "engine/io/formats.h"
#include "engine/study/planning.h"

#include "engine/io/replace_file.h"
#include "engine/io/sha256.h"
#include <fstream>
#include <set>
#include <sstream>
#include <thread>

namespace voxcaliper {

namespace fs = std::filesystem;

namespace {

// A run holds the lock of its shard, and the locks of one number of shards lie side by side.
constexpr std::int64_t doorLock = 0;
constexpr std::int64_t locksEachCount = std::int64_t{1} << 31;

FileLocks locksOf(const fs::path& folder) {
    return io::namingTheFile("write", folder, [&] {
        fs::create_directories(folder);
        return FileLocks(folder / ".voxcaliper.lock");
    });
}

/// It has the hash of each summary and report that was written since a run last began.
constexpr const char* overviewsName = ".voxcaliper.overviews";

std::string contentsOf(const fs::path& path) {
    std::ostringstream bytes;
    bytes << std::ifstream(path, std::ios::binary).rdbuf();
    return std::move(bytes).str();
}

void checkHoldsNoOthersSummary(const fs::path& folder) {
    std::error_code ignored;
    const auto isOurs = [&](const fs::path& file) {
        // Release 0.1.0 noted none.
        return isStudyFolder(folder) &&
               ((!fs::exists(folder / overviewsName, ignored) && file.filename() != objectsName) ||
                contentsOf(folder / overviewsName).find(sha256Of({file}, {})) != std::string::npos);
    };
    for (const char* name : {summaryName, reportName, objectsName}) {
        if (fs::exists(folder / name, ignored) && !isOurs(folder / name)) {
            throw io::fileError(
                "write", folder / name,
                "It already exists, and it was edited or was not written by a batch. Move it, or "
                "choose another folder for the results.");
        }
    }
}

/// Empty where there is none, or a damaged one.
Manifest formerManifestOf(const fs::path& folder) {
    try {
        return readManifest(folder);
    } catch (const Error&) {
        return {};
    }
}

} // namespace

void writeOverview(const fs::path& folder, const char* name, const std::string& text) {
    writeOverview(folder, name, [&](std::ostream& file) { file << text; });
}

void writeOverview(const fs::path& folder, const char* name,
                   const std::function<void(std::ostream&)>& write) {
    const std::string known = contentsOf(folder / overviewsName);
    io::replaceFile(folder / name, "", [&](const fs::path& staging) {
        io::replaceFile(staging, write);
        io::replaceFile(folder / overviewsName, [&](std::ostream& file) {
            file << known << sha256Of({staging}, {}) << '\n';
        });
    });
}

StudyFolder::StudyFolder(fs::path path, const Manifest& manifest, const Shard& shard,
                         const std::vector<fs::path>& inputs, const Device& cpu)
    : path_(std::move(path)), locks_(locksOf(path_)) {
    for (const fs::path& input : inputs) {
        if (!input.empty()) {
            inputs_[realPathOf(input).parent_path()].push_back(input);
        }
    }
    exclusively(cpu, [&] {
        const bool hasCompany = join(manifest, shard);
        checkHoldsNoOthersSummary(path_);
        if (isStudyFolder(path_)) {
            io::namingTheFile("write", path_, [&] {
                fs::remove(path_ / summaryName);
                fs::remove(path_ / reportName);
                fs::remove(path_ / objectsName);
            });
        }
        io::replaceFile(path_ / overviewsName, [](std::ostream&) {});
        if (hasCompany) {
            return;
        }
        std::set<std::pair<std::string, std::string>> wanted;
        for (const Manifest::Input& input : manifest.inputs) {
            wanted.emplace(input.folder, input.recipe);
        }
        for (const Manifest::Input& former : formerManifestOf(path_).inputs) {
            cpu.checkpoint(0);
            if (!wanted.contains({former.folder, former.recipe})) {
                removeResultsOf(former);
            }
        }
        writeManifest(path_, manifest);
    });
}

bool StudyFolder::join(const Manifest& manifest, const Shard& shard) const {
    const std::int64_t first = static_cast<std::int64_t>(shard.count) * locksEachCount;
    const std::int64_t end = first + locksEachCount;
    const bool hasCompany = locks_.isAnyHeld(first, end);
    if (locks_.isAnyHeld(doorLock + 1, first) ||
        locks_.isAnyHeld(end, std::numeric_limits<std::int64_t>::max()) ||
        (hasCompany && !formerManifestOf(path_).isSameStudyAs(manifest)) ||
        !locks_.take(first + static_cast<std::int64_t>(shard.index))) {
        throw io::fileError("write", path_,
                            "Another batch is running in this folder. Wait for it to finish, or "
                            "choose another folder for the results.");
    }
    return hasCompany;
}

void StudyFolder::removeResultsOf(const Manifest::Input& input) const {
    std::error_code ignored;
    if (!fs::is_directory(path_ / input.folder, ignored)) {
        return;
    }
    const auto spared = inputs_.find(realPathOf(path_ / input.folder));
    removeResults(path_ / input.folder,
                  spared == inputs_.end() ? std::vector<fs::path>() : spared->second);
    // Those above it stay, since another shard may be about to write there.
    if (!input.folder.empty() && !fs::is_symlink(path_ / input.folder, ignored)) {
        fs::remove(path_ / input.folder, ignored);
    }
}

void StudyFolder::exclusively(const Device& cpu, const std::function<void()>& work) const {
    while (!locks_.take(doorLock)) {
        cpu.checkpoint(0);
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    work(); // A failure ends the run, and with it all its locks.
    locks_.release(doorLock);
}

} // namespace voxcaliper
