#pragma once

#include "engine/data/value.h"

namespace voxcaliper {

struct Item;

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
    Shapes,
    Chart,
    Table,
    Handle,
    HandWork
};

/// Whether it is an image of any values, as a file may hold.
constexpr bool holdsValues(Kind kind) {
    return kind == Kind::Scalar || kind == Kind::Labels || kind == Kind::Picture ||
           kind == Kind::Channels;
}

struct Port {
    std::string key;
    std::string label;
    Kind kind = Kind::Scalar;
    /// Of an input: whether the operation gets the image as it is, and decides what it means.
    bool isRaw = false;
    /// Of a handle, the name of its type. Of hand work, the name of the work that it shares with
    /// other steps; empty for the step's own.
    std::string type;
    /// Of an output that only goes with the step's result: it gets no tab or table, and a later
    /// step reads it only if it is told to.
    bool isAside = false;
    /// Of hand work: whether a result without any is no measurement, and fails in a batch.
    bool isRequired = false;
    /// Of an input: the sentence that asks for it while nothing feeds it; empty for a general one.
    std::string request;
    /// Of an input: whether the step runs while nothing feeds it.
    bool isOptional = false;
    /// Of a later input: whether a command takes its file after --KEY, and not by its place.
    bool isNamed = false;
    /// Of an input: the channel that a new step chooses; empty for none.
    std::string firstChannel;
    /// Of an input or of hand work: whether the step can get that of every time point.
    bool isOverTime = false;
    /// Of an input: whether it is meant for a second image.
    bool isOfOtherImage = false;
    /// Of an input: whether the step puts it in another place, so that its own layer would mislead.
    bool isMoved = false;
    /// Of an input: whether it gets all channels, with the chosen one as its `mainChannel`.
    bool keepsChannels = false;
    /// Of a handle that is an output: how it is drawn over an item whose main image has this grid.
    std::function<Shapes(const Handle&, const Item&, const Geometry&,
                         std::vector<std::string>& notices)>
        shapesOf;
};

inline bool accepts(const Port& input, const Port& output) {
    return (input.kind == output.kind && input.type == output.type) ||
           (holdsValues(input.kind) && (holdsValues(output.kind) || output.kind == Kind::Mask));
}

} // namespace voxcaliper
