#pragma once

#include "engine/display/patch.h"
#include "engine/display/preview.h"

#include <chrono>

namespace voxcaliper {

/// While the preview of a large image takes its passes, this makes drafts of it: the sources as
/// they can be shown at once, and the steps run on a small part of what the user looks at.
class Drafter {
public:
    struct Job {
        Document document;
        DisplayTarget target;
        /// The last preview that was no draft, for its automatic values; may be null.
        std::shared_ptr<const Preview> last;
        /// The voxels that each slice view shows; empty for the whole image.
        std::vector<Patch> sights;
        /// So long the picture on show may stay, in case the preview is quick after all.
        std::chrono::milliseconds patience{};
        /// Whether those sights show this document already.
        bool isInSight = false;
    };

    Drafter(Job job, Cache& cache, std::function<void(Preview)> show);

    /// For the preview's work. Its checkpoints first make any draft that is due, so that even work
    /// that is cancelled at once shows one.
    Device watching(const Device& device);
    /// Any thread may call it.
    void lookAt(std::vector<Patch> sights);

private:
    /// Returns false while a source is yet to be read.
    bool update(const Device& device);

    Job job_;
    Cache& cache_;
    std::function<void(Preview)> show_;
    std::chrono::steady_clock::time_point due_;
    std::optional<Patch> shown_;
    /// For the job's sights.
    std::mutex mutex_;
};

} // namespace voxcaliper
