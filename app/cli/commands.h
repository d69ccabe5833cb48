#pragma once

#include "app/cli/report.h"
#include "engine/annotations/dataset.h"
#include "engine/source.h"
#include "engine/task.h"

#include <set>

namespace voxcaliper::cli {

/// A command line, parsed.
struct Call {
    /// Those that were typed, by their long names.
    std::set<std::string> flags;
    Source source;
    /// The image that a segmentation belongs to; empty for none.
    std::filesystem::path reference;
    std::string device = "auto";
    /// Shows text on the terminal; empty where progress is not wanted.
    std::function<void(const std::string&)> showProgress;
    /// The operation that makes a mask of the source, and the value of its first parameter.
    std::string masking;
    std::optional<ParamValue> maskingValue;
    /// A second mask, or the image that labels are measured in; empty for none.
    std::filesystem::path other;
    std::optional<int> otherChannel;
    std::string otherMasking;
    std::optional<ParamValue> otherMaskingValue;
    /// By key, which no two steps of one command share.
    Settings settings;
    /// For the commands on detections, and for `sweep`.
    std::filesystem::path truth;
    std::filesystem::path images;
    /// For `sweep`: the task, what to vary, and where the truth is whole.
    std::string task;
    std::vector<std::string> ranges;
    std::string region;
    /// Where each output goes, by port. A command's only or main one may use the main role.
    std::map<std::string, std::string> outputs;
    bool mayOverwriteInput = false;
    /// Where to save the call as a project; empty for nowhere.
    std::filesystem::path project;
    /// STEP.KEY=VALUE.
    std::vector<std::string> assignments;
    /// For `run`: folders that moved sources may be in.
    std::vector<std::filesystem::path> places;
    bool wantsAllTimes = false;
    /// For `run`, and for `merge` the shards' folders.
    std::vector<std::filesystem::path> inputs;
    std::vector<std::string> patterns;
    /// From 0.
    std::size_t shard = 0;
    std::size_t shards = 1;
    bool resumes = false;
    /// For `rasterize`: the ids that were typed, and the side of a box-relative mask or 0.
    std::string imageId;
    std::string annotationId;
    int boxSize = 0;
    CocoOptions coco;
};

Report info(const Call& call);
Report convert(const Call& call);

/// Runs an operation whose input is a mask, writes its images and reports its numbers.
Report measureMask(const Operation& operation, const Call& call);

/// Likewise for one of two masks, which may have nothing to write.
Report measureMasks(const Operation& operation, const Call& call);

/// Writes a row for each label.
Report measureLabels(const Call& call);

/// Likewise for all steps of a task. The objects of the last one go to the main role's path.
Report runTask(const Task& task, const Call& call);

/// The source's path is that of a detector's results.
Report suppressDetections(const Call& call);
Report evaluateDetections(const Call& call);

/// The source's path is that of a project, an image or a detector's results.
Report sweep(const Call& call);

/// The source's path is that of annotations. YOLO's have their image as the reference.
Report rasterize(const Call& call);

Report vectorize(const Call& call);

/// The source's path is the project's.
Report runProject(const Call& call);

Report merge(const Call& call);

} // namespace voxcaliper::cli
