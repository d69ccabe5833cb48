#pragma once

#include "app/cli/call.h"
#include "engine/data/timing.h"

#include <chrono>

namespace voxcaliper::cli {

/// A line on the terminal once the work has taken half a second, which goes when this does.
class ProgressBar {
public:
    explicit ProgressBar(const Call& call) : print_(call.showProgress) {}
    ~ProgressBar();
    ProgressBar(const ProgressBar&) = delete;
    ProgressBar& operator=(const ProgressBar&) = delete;

    Device watching(const Device& device) {
        return device.watchedBy([this](double share) { show(share); });
    }

private:
    using Clock = std::chrono::steady_clock;

    void show(double share);

    std::function<void(const std::string&)> print_;
    Clock::time_point start_ = Clock::now();
    Clock::time_point nextAt_ = start_ + std::chrono::milliseconds(500);
    Pace pace_;
    bool isShown_ = false;
};

} // namespace voxcaliper::cli
