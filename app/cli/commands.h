#pragma once

#include "app/cli/report.h"
#include "engine/source.h"

namespace voxcaliper::cli {

/// A command line, parsed.
struct Call {
    Source source;
    std::string device = "auto";
    /// Shows text on the terminal; empty where progress is not wanted.
    std::function<void(const std::string&)> showProgress;
    /// The operation that makes a mask of the source, and the value of its first parameter.
    std::string masking = "nonzero";
    std::optional<ParamValue> maskingValue;
    Settings settings;
    /// Where each output goes, by port. `convert` uses the main role.
    std::map<std::string, std::string> outputs;
};

Report info(const Call& call);
Report convert(const Call& call);

/// Runs an operation whose input is a mask, writes its images and reports its numbers.
Report measureMask(const Operation& operation, const Call& call);

} // namespace voxcaliper::cli
