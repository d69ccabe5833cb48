#include "engine/io/formats.h"
#include "engine/io/replace_file.h"
#include "engine/study/run.h"
#include "engine/study/summary.h"

#include <fmt/format.h>

namespace voxcaliper {

namespace fs = std::filesystem;

namespace {

Manifest commonManifestOf(const std::vector<fs::path>& shards) {
    Manifest first = readManifest(shards.front());
    for (const fs::path& shard : shards) {
        const Manifest own = readManifest(shard);
        if (!own.isSameStudyAs(first)) {
            const bool hasSameInputs = std::ranges::equal(
                own.inputs, first.inputs, {}, &Manifest::Input::name, &Manifest::Input::name);
            throw io::fileError(
                "merge", shard,
                fmt::format("It was run {} than \"{}\". Merge only the shards of one batch.",
                            own.programVersion != first.programVersion ? "by another version"
                            : hasSameInputs                            ? "with other settings"
                                                                       : "on other inputs",
                            shards.front().string()));
        }
    }
    if (first.programVersion != VOXCALIPER_VERSION) {
        throw io::fileError("merge", shards.front(),
                            fmt::format("It was run by version {}, whose numbers may differ. Run "
                                        "the shards again with this version (--resume).",
                                        first.programVersion));
    }
    return first;
}

void copyResults(const fs::path& from, const fs::path& to, const InputRecord& record) {
    if (io::isAmong(to, {from})) {
        return;
    }
    io::namingTheFile("write", to, [&] { fs::create_directories(to); });
    removeResults(to, {});
    writeRecord(to, {.files = record.files});
    for (const std::string& name : record.files) {
        io::replaceFile(to / name, "", [&](const fs::path& staging) {
            fs::copy_file(from / name, staging, fs::copy_options::overwrite_existing);
        });
    }
    writeRecord(to, record);
}

} // namespace

StudyResults mergeShards(const std::vector<fs::path>& shards, const fs::path& folder,
                         const Device& cpu) {
    StudyResults results{commonManifestOf(shards)};
    const std::vector<Manifest::Input>& inputs = results.manifest.inputs;
    std::vector<const fs::path*> holders(inputs.size());
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        for (const fs::path& shard : shards) {
            // A folder may still hold a result from before the input changed.
            if (std::optional<InputRecord> record = readRecord(shard, inputs[i]);
                record &&
                (holders[i] == nullptr || record->finishedAt > results.records[i].finishedAt)) {
                results.records[i] = std::move(*record);
                holders[i] = &shard;
            }
        }
    }
    if (const auto lacking = std::ranges::find(holders, nullptr); lacking != holders.end()) {
        throw Error(
            fmt::format("A shard is missing or unfinished: these folders have no result for {} "
                        "of the {} inputs, the first being number {}, \"{}\". Run that shard to "
                        "its end, and merge again.",
                        std::ranges::count(holders, nullptr), inputs.size(),
                        lacking - holders.begin() + 1, inputs[lacking - holders.begin()].name));
    }
    const StudyFolder held(folder, results.manifest, {}, {}, cpu);
    for (const auto& [i, record] : results.records) {
        cpu.checkpoint(static_cast<double>(i) / static_cast<double>(inputs.size()));
        copyResults(*holders[i] / inputs[i].folder, folder / inputs[i].folder, record);
    }
    writeSummary(folder, results);
    return results;
}

} // namespace voxcaliper
