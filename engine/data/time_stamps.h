#pragma once

#include <memory>
#include <string>
#include <vector>

namespace voxcaliper {

/// When each time point of a file was taken. Copies are cheap.
class TimeStamps {
public:
    TimeStamps() = default;
    /// In seconds from any start. They count as unknown unless there are several, and they rise.
    explicit TimeStamps(std::vector<double> seconds);
    static TimeStamps every(double seconds, int count);

    bool areKnown() const { return seconds_ != nullptr; }

    // The rest need known ones.

    /// In seconds since the first.
    double at(int time) const { return seconds_->at(time); }
    const std::vector<double>& all() const { return *seconds_; }
    double meanInterval() const;
    /// The same times, counted in units of so many seconds.
    TimeStamps inUnitsOf(double seconds) const;
    /// Whether each interval is within a tenth of the mean, as it is in spite of a clock's jitter.
    bool areEven() const;

private:
    std::shared_ptr<const std::vector<double>> seconds_;
};

/// Such as "250 ms", "8.27 s", "2 min 30 s" or "14 h 5 min".
std::string durationInWords(double seconds);

} // namespace voxcaliper
