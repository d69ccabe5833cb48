#pragma once

#include "engine/display/glimpse.h"

#include <chrono>

namespace voxcaliper {

/// Makes the preview of a large image, and drafts while that takes its passes. A draft has the
/// sources as they can be shown at once, and the steps run on a small box where the user looks.
class Drafter {
public:
    /// The parameters that passes over one whole image have used, by step and operation. Only the
    /// engine thread touches it.
    using Settled = std::map<std::pair<std::string, std::string>, UsedParams>;
    /// The glimpse is null where the steps allow none.
    using Show = std::function<void(Preview, std::shared_ptr<const Glimpse>)>;

    struct Job {
        Document document;
        DisplayTarget target;
        std::shared_ptr<Settled> settled = std::make_shared<Settled>();
        /// The voxels that each slice view shows; empty where that is not known.
        std::vector<Patch> sights;
        /// So long the picture on show may stay, in case the preview is quick after all.
        std::chrono::milliseconds patience{};
        /// Whether those sights show this document already.
        bool isInSight = false;
    };

    Drafter(Job job, Cache& cache, Show show);

    /// Its checkpoints first make any draft that is due, so that even work that is cancelled at
    /// once shows one. The progress that it reports is that of each stage in turn.
    Preview makeWhole(const Device& device);
    /// Any thread may call it.
    void lookAt(std::vector<Patch> sights);
    /// What is being worked on. Any thread may call it.
    std::string stageLabel() const;

private:
    /// All that a draft depends on.
    struct Subject {
        std::vector<Patch> sights;
        bool hasSketch = false;
        /// With the automatic values that are settled; absent where the steps cannot be drafted.
        std::optional<Pipeline> pipeline;

        bool operator==(const Subject&) const = default;
    };

    /// Returns false while a source is yet to be read.
    bool update(const Device& device);
    Subject subjectIn(Evaluator& whole);
    Preview draftOfPart(Evaluator& whole, const Subject& subject, const Pipeline& pipeline,
                        const Device& device) const;

    Job job_;
    Cache& cache_;
    Show show_;
    std::optional<Subject> shown_;
    mutable std::mutex mutex_;
    std::vector<Patch> sights_;
    Stage stage_;
};

} // namespace voxcaliper
