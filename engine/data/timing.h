#pragma once

#include <chrono>
#include <cmath>
#include <deque>
#include <string>

namespace voxcaliper {

inline double millisecondsSince(std::chrono::steady_clock::time_point start) {
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
        .count();
}

/// "about 3 min left", or nothing while it is too soon to tell.
inline std::string timeLeft(double elapsedMs, double finishedShare) {
    if (finishedShare <= 0 || elapsedMs < 2000) {
        return {};
    }
    const double seconds = elapsedMs / 1000 * (1 - finishedShare) / finishedShare;
    const auto about = [](double count, const char* unit) {
        return "about " + std::to_string(std::llround(std::ceil(count))) + unit + " left";
    };
    return seconds < 90
               ? about(seconds, " s")
               : (seconds < 3 * 3600 ? about(seconds / 60, " min") : about(seconds / 3600, " h"));
}

/// Tells the time left by the last third of the work so far, since the pace changes from pass to
/// pass, and where a run that resumes comes to new tiles. It starts anew when the share falls.
class Pace {
public:
    std::string timeLeftAt(double ms, double share) {
        const bool isAnew = marks_.empty() || share < marks_.back().share;
        // The wait for the first progress holds set-up, and says little of the pace.
        if (isAnew || (!hasMoved_ && share > marks_.back().share)) {
            marks_ = {{ms, share}};
            startMs_ = ms;
            hasMoved_ = !isAnew;
        } else if (share > marks_.back().share) {
            marks_.push_back({ms, share});
        }
        while (marks_.size() > 2 && ms - marks_[1].ms > std::max(3000.0, (ms - startMs_) / 3)) {
            marks_.pop_front();
        }
        const Mark& from = marks_.front();
        return share < 1 ? timeLeft(ms - from.ms, (share - from.share) / (1 - from.share)) : "";
    }

private:
    struct Mark {
        double ms;
        double share;
    };

    std::deque<Mark> marks_;
    double startMs_ = 0;
    bool hasMoved_ = false;
};

} // namespace voxcaliper
