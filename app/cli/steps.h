#pragma once

#include "app/cli/flags.h"
#include "app/cli/work.h"

namespace voxcaliper::cli {

/// A second file, on any grid.
struct OtherFlags {
    std::filesystem::path path;
    std::optional<int> channel;

    void addTo(CLI::App& command, const std::string& name,
               const std::string& channelFlag = "--other-channel");
    /// Returns its role. --time is of those files that have time points, and of the first where
    /// neither has.
    Ref addSource(Document& document, const Call& call, int time) const;
};

/// Gives the time point to the sources that have several, where any has.
void shareTime(Document& document, const Call& call, int time);

/// Gives the flags to the steps from `first` on, computes, writes the outputs that were asked for,
/// and reports the numbers and the lengths that were used. The main output is the last step's.
Report runSteps(Document document, std::size_t first, const StepFlags& flags, const Call& call,
                const std::function<void(Work&, Report&)>& reportMore = {});

} // namespace voxcaliper::cli
