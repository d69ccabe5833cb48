#pragma once

#include "engine/study/file_system.h"
#include "engine/study/records.h"

namespace voxcaliper {

/// Every `count`th input, starting with the one at `index`, from 0.
struct Shard {
    std::size_t index = 0;
    std::size_t count = 1;
};

/// Writes a file on the whole study, and notes that it is a study's, which a later one may replace.
void writeOverview(const std::filesystem::path& folder, const char* name, const std::string& text);
void writeOverview(const std::filesystem::path& folder, const char* name,
                   const std::function<void(std::ostream&)>& write);

/// One run's hold on its output folder. Only other shards of the same study may be there meanwhile.
class StudyFolder {
public:
    /// Makes it the folder of this study, and removes the summary and every result of another study
    /// that is not among the `inputs`. Throws Error where another run is writing there.
    StudyFolder(std::filesystem::path path, const Manifest& manifest, const Shard& shard,
                const std::vector<std::filesystem::path>& inputs, const Device& cpu);

    /// Removes those of one input, and its folder if nothing else is in that.
    void removeResultsOf(const Manifest::Input& input) const;
    /// Runs `work` while no other run enters the folder or writes its summary.
    void exclusively(const Device& cpu, const std::function<void()>& work) const;

private:
    /// Returns whether other shards are running.
    bool join(const Manifest& manifest, const Shard& shard) const;

    std::filesystem::path path_;
    FileLocks locks_;
    /// By their real folders.
    std::map<std::filesystem::path, std::vector<std::filesystem::path>> inputs_;
};

} // namespace voxcaliper
