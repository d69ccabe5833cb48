#pragma once

#include "engine/data/time_stamps.h"
#include "engine/io/instruments/binary_file.h"

#include <pugixml.hpp>

namespace voxcaliper::io::czi {

/// What a CZI says of when its time points were taken.
class Clock {
public:
    /// `attachments` is the position of their directory, or 0.
    Clock(const BinaryFile& file, Index attachments, pugi::xml_node metadata);

    /// Of the time points with these numbers: the measured times, or else the planned ones.
    TimeStamps stampsOf(const std::vector<Index>& times) const;

private:
    /// The best first.
    std::vector<TimeStamps> lists_;
    double interval_ = 0;
};

} // namespace voxcaliper::io::czi
