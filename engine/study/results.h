#pragma once

#include "engine/evaluator.h"
#include "engine/preview.h"
#include "engine/study/records.h"
#include "engine/table.h"

namespace voxcaliper {

/// One input on its way through a study's three stages, which may each have another thread. A stage
/// that fails leaves the cause in the record.
class InputWork {
public:
    /// The document has this input as its only item.
    InputWork(Document document, std::string recipe, const Device& device);

    /// Unless it `keepsCorrections`, it drops those that were made on other contents.
    void read(const Device& cpu, bool keepsCorrections);
    void compute(const Device& device, bool wantsAllTimes);
    /// What was computed, even in part, and then the record. Where it `clearsFolder`, no result of
    /// an earlier run stays.
    InputRecord write(const std::filesystem::path& folder, bool clearsFolder,
                      bool mayOverwriteInput);

private:
    using Output = std::variant<Table, Image, Preview>;

    void attempt(const std::function<void()>& stage);
    void addAllTimes(Evaluator& evaluator);
    void addResults(Evaluator& evaluator);

    Document document_;
    InputRecord record_;
    std::unique_ptr<Cache> cache_;
    /// Keeps the files in the cache until they are used.
    std::vector<ResultPtr> loaded_;
    std::vector<std::filesystem::path> inputFiles_;
    /// By file name.
    std::vector<std::pair<std::string, Output>> outputs_;
};

/// Whether every file that the record's numbers came from has its size and time of change still.
bool isUpToDate(const InputRecord& record, const Item& item);

} // namespace voxcaliper
