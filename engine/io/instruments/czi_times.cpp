#include "engine/io/instruments/czi_times.h"

#include "engine/io/instruments/czi_mosaic.h"

#include <iterator>
#include <sstream>

namespace voxcaliper::io::czi {

namespace {

/// In seconds; empty where there is no such attachment.
std::vector<double> attachedTimes(const BinaryFile& file, Index position) {
    const std::string directory = segmentAt(file, position, "ZISRAWATTDIR");
    ByteCursor entries{directory};
    std::vector<double> seconds;
    for (auto left = valueIn<std::int32_t>(entries.take(256), 0); left > 0; --left) {
        if (const std::string_view entry = entries.take(128);
            entry.substr(40).starts_with("CZTIMS")) {
            const std::string data = segmentAt(file, valueIn<Index>(entry, 12), "ZISRAWATTACH");
            ByteCursor values{data};
            for (auto count = valueIn<std::int32_t>(values.take(264), 260); count > 0; --count) {
                seconds.push_back(values.next<double>());
            }
            break;
        }
    }
    return seconds;
}

} // namespace

Clock::Clock(const BinaryFile& file, Index attachments, pugi::xml_node metadata) {
    try {
        lists_.emplace_back(attachments != 0 ? attachedTimes(file, attachments)
                                             : std::vector<double>());
    } catch (const Error&) {
        lists_.clear(); // The pixels do not need the attachments.
    }
    const pugi::xml_node positions =
        metadata.first_element_by_path("Information/Image/Dimensions/T/Positions");
    std::istringstream offsets(positions.child("List").child_value("Offsets"));
    lists_.emplace_back(std::vector<double>(std::istream_iterator<double>(offsets), {}));
    interval_ = positions.child("Interval").child("Increment").text().as_double();
}

TimeStamps Clock::stampsOf(const std::vector<Index>& times) const {
    for (const TimeStamps& list : lists_) {
        if (list.areKnown() && list.all().size() == times.size()) {
            return list;
        }
    }
    std::vector<double> planned(times.size());
    std::ranges::transform(times, planned.begin(),
                           [&](Index time) { return interval_ * static_cast<double>(time); });
    return TimeStamps(planned);
}

} // namespace voxcaliper::io::czi
