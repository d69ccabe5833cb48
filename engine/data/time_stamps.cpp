#include "engine/data/time_stamps.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace voxcaliper {

TimeStamps::TimeStamps(std::vector<double> seconds) {
    const auto isOutOfOrder = [](double earlier, double later) {
        const bool rises = later - earlier > 1e-13 && later - earlier < 1e13; // NaN does not.
        return !rises;
    };
    if (seconds.size() > 1 && std::ranges::adjacent_find(seconds, isOutOfOrder) == seconds.end()) {
        std::ranges::for_each(seconds, [start = seconds.front()](double& own) { own -= start; });
        seconds_ = std::make_shared<const std::vector<double>>(std::move(seconds));
    }
}

TimeStamps TimeStamps::every(double seconds, int count) {
    std::vector<double> all(count);
    std::ranges::generate(all, [seconds, time = 0]() mutable { return seconds * time++; });
    return TimeStamps(std::move(all));
}

double TimeStamps::meanInterval() const {
    return seconds_->back() / static_cast<double>(seconds_->size() - 1);
}

TimeStamps TimeStamps::inUnitsOf(double seconds) const {
    std::vector<double> all = *seconds_;
    std::ranges::for_each(all, [seconds](double& own) { own /= seconds; });
    TimeStamps scaled;
    scaled.seconds_ = std::make_shared<const std::vector<double>>(std::move(all));
    return scaled;
}

bool TimeStamps::areEven() const {
    const auto differs = [mean = meanInterval()](double earlier, double later) {
        return std::abs(later - earlier - mean) > mean / 10;
    };
    return std::ranges::adjacent_find(*seconds_, differs) == seconds_->end();
}

std::string durationInWords(double seconds) {
    if (seconds < 59.95) {
        return seconds > 0 && seconds < 0.9995 ? fmt::format("{:.3g} ms", 1000 * seconds)
                                               : fmt::format("{:.3g} s", seconds);
    }
    const bool hasHours = seconds >= 3599.5;
    const long long small = std::llround(hasHours ? seconds / 60 : seconds);
    return fmt::format("{} {}", small / 60, hasHours ? "h" : "min") +
           (small % 60 == 0 ? "" : fmt::format(" {} {}", small % 60, hasHours ? "min" : "s"));
}

} // namespace voxcaliper
