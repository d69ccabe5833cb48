#pragma once

#include <chrono>
#include <cmath>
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

} // namespace voxcaliper
