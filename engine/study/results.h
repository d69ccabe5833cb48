#pragma once

#include "engine/data/table.h"
#include "engine/display/preview.h"
#include "engine/graph/evaluator.h"
#include "engine/registration/transform.h"
#include "engine/study/inputs.h"
#include "engine/study/records.h"

namespace voxcaliper {

/// The name that an input's last table of results gets; empty where the steps give none.
std::string objectsFileOf(const Pipeline& pipeline, bool wantsAllTimes);

/// One input on its way through a study's three stages, which may each have another thread. A stage
/// that fails leaves the cause in the record.
class InputWork {
public:
    /// The document has this input as its only item.
    InputWork(Document document, std::string recipe, const Device& device);

    /// Unless the study is of the project's own items, it drops corrections that were made on
    /// other contents.
    void read(const Study& study, const Device& cpu);
    void compute(const Device& device, bool wantsAllTimes);
    /// What was computed, even in part, and then the record. No result of an earlier run stays.
    InputRecord write(const std::filesystem::path& folder, bool mayOverwriteInput);

private:
    using Output = std::variant<Table, Image, Transform, Preview>;

    void attempt(const std::function<void()>& stage);
    /// Returns false where a file changed meanwhile.
    bool readOnce(const Study& study, const Device& cpu);
    void addAllTimes(Evaluator& evaluator);
    void addResults(Evaluator& evaluator);
    void writeOutputs(const std::filesystem::path& folder, bool mayOverwriteInput);

    Document document_;
    InputRecord record_;
    std::unique_ptr<Cache> cache_;
    /// Keeps the files in the cache until they are used.
    std::vector<ResultPtr> loaded_;
    std::vector<std::filesystem::path> inputFiles_;
    /// By file name.
    std::vector<std::pair<std::string, Output>> outputs_;
};

} // namespace voxcaliper
