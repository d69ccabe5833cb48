#pragma once

#include "engine/chart.h"
#include "engine/detections/evaluate.h"
#include "engine/image.h"
#include "engine/objects/objects.h"

#include <variant>

namespace voxcaliper {

struct NamedNumber {
    /// Its name in JSON and tables; users' scripts rely on it.
    std::string key;
    std::string label;
    double value;
    std::string unit;
};

using Numbers = std::vector<NamedNumber>;

/// A line that a step points to, in voxels of the main image.
struct Mark {
    /// What kind it is: "worst" or "landmark".
    std::string key;
    Vec3 from;
    Vec3 to;
    double length;
    std::string unit;
};

using Marks = std::vector<Mark>;

class Table;
using TablePtr = std::shared_ptr<const Table>;

/// What flows between steps. An optional output that was not asked for is `std::monostate`.
using Value =
    std::variant<std::monostate, Image, Numbers, ObjectsPtr, Chart, Marks, Review, TablePtr>;
using Values = std::vector<Value>;

/// What a port gives or takes. An input of kind Scalar takes masks too, and gets one channel. One
/// of kind Labels takes the same, and gets what `readAsLabels` gives; one of kind Picture keeps
/// colour, and one of kind Channels every channel.
enum class Kind {
    Scalar,
    Labels,
    Picture,
    Channels,
    Mask,
    Coordinates,
    NumberList,
    Objects,
    Chart,
    MarkList,
    Detections,
    Table
};

constexpr bool accepts(Kind input, Kind output) {
    const auto isValues = [](Kind kind) {
        return kind == Kind::Scalar || kind == Kind::Labels || kind == Kind::Picture ||
               kind == Kind::Channels;
    };
    return input == output || (isValues(input) && (isValues(output) || output == Kind::Mask));
}

} // namespace voxcaliper
