#pragma once

#include "engine/annotations/annotation.h"
#include "engine/edit.h"
#include "engine/param.h"
#include "engine/value.h"

namespace voxcaliper {

/// Everything that one run of an operation may look at, and where it leaves its notices.
struct Context {
    Device device;
    /// By port.
    std::map<std::string, Value> inputs;
    /// The source or output that each port is connected to.
    std::map<std::string, std::string> origins;
    /// A run may refine a suggestion, once it knows the range of its result.
    UsedParams params;
    std::vector<Edit> edits;
    /// For a step that takes annotations.
    Labelling labelling;
    Classes classes;
    /// For a step whose scope they are.
    DetectionSetPtr detections;
    /// The main image's, whose voxels edits and marks are given in.
    Geometry mainGrid;
    std::vector<std::string> notices;
    /// Caches a stage under a name, for these inputs, so that a slider reruns only what follows it.
    /// The name must spell out every parameter that the stage depends on, and the stage must not
    /// depend on edits.
    std::function<Values(const std::string&, const std::function<Values()>&)> remember;

    const Image& image(const std::string& port) const { return std::get<Image>(inputs.at(port)); }
    const Objects& objects(const std::string& port) const {
        return *std::get<ObjectsPtr>(inputs.at(port));
    }
    double number(const Param& param) const { return std::get<double>(valueOf(param)); }
    bool flag(const Param& param) const { return std::get<bool>(valueOf(param)); }
    const std::string& choice(const Param& param) const {
        return std::get<std::string>(valueOf(param));
    }
    const ParamValue& valueOf(const Param& param) const { return params.at(param.key).value; }
};

struct Port {
    std::string key;
    std::string label;
    Kind kind;
    /// Of an input: whether the operation gets the image as it is, and decides what it means.
    bool isRaw = false;
};

/// One on the document's detections runs once for all items, and reads none of them.
enum class Scope { EachItem, Detections };

/// What an operation takes from the user's hand.
enum class Takes { Nothing, BallsAndRegions, Regions, LabelEdits, Landmarks, Rulers, Annotations };

/// A description and a pure function. Forms, flags and cache keys all derive from it.
struct Operation {
    /// Lives in users' scripts and files; keep it stable.
    std::string id;
    std::string label;
    std::string help;
    std::vector<Port> inputs;
    /// An output that shares its key with a Flag is made only when that flag is set.
    std::vector<Port> outputs;
    std::vector<Param> params;
    /// Returns a value for each output, in order.
    std::function<Values(Context&)> run;
    Scope scope = Scope::EachItem;
    Takes takes = Takes::Nothing;
    /// Whether choosing its inputs is part of using it, and not a rare rewiring.
    bool showsInputs = false;
    /// Whether what follows from it takes the place of a label map that it reads, on screen.
    bool hidesLabels = false;
    /// Its heading in menus.
    std::string group;

    /// Null when there is none.
    const Param* findParam(std::string_view key) const {
        const auto [own, className] = splitClassKey(key);
        const auto found = std::ranges::find(params, own, &Param::key);
        const bool isFound =
            found != params.end() && (own == key || (found->isPerClass && !className.empty()));
        return isFound ? &*found : nullptr;
    }
};

} // namespace voxcaliper
