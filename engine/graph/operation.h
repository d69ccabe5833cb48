#pragma once

#include "engine/data/edit.h"
#include "engine/data/model.h"
#include "engine/graph/param.h"
#include "engine/graph/port.h"

namespace voxcaliper {

/// Everything that one run of an operation may look at, and where it leaves its notices.
struct Context {
    Device device;
    /// By port.
    std::map<std::string, Value> inputs;
    /// The source or output that each wired port is connected to.
    std::map<std::string, std::string> origins;
    /// A run may refine a suggestion, once it knows the range of its result.
    UsedParams params;
    std::vector<std::string> notices;
    /// Caches a stage under a name, for these inputs, so that a slider reruns only what follows it.
    /// The name must spell out every parameter that the stage depends on, and the stage must not
    /// depend on hand work.
    std::function<Values(const std::string&, const std::function<Values()>&)> remember;

    /// The step's own, or else what it has learnt. A stage that depends on it must name its
    /// checksum.
    std::optional<Model> model;
    /// For an operation that follows it, where the user has set one.
    std::optional<ValueRange> window;

    /// For an input that is over time: its shapes at each time point, without their voxels.
    std::shared_ptr<const std::vector<ShapesPtr>> series;
    /// For an image that is over time. Its stages are then shared by all time points.
    struct {
        int count = 1;
        std::function<std::map<std::string, Value>(int time)> inputsAt;
    } times;
    /// For either of those.
    TimeStamps timeStamps;
    /// The time point of `inputs`.
    int time = 0;
    /// Where it is not set, a run may leave out all outputs but the first, and their notices.
    bool wantsAllOutputs = true;

    /// Set by a run whose outputs may be looked at, to put things right, but not used: the cause.
    std::string failure;

    /// Of an optional input.
    bool isFed(const std::string& port) const { return inputs.contains(port); }
    const Image& image(const std::string& port) const { return std::get<Image>(inputs.at(port)); }
    const ShapesPtr& shapes(const std::string& port) const {
        return std::get<ShapesPtr>(inputs.at(port));
    }
    /// Of a handle or an attachment. An attachment that is absent is an empty one.
    template <class T>
    const T& held(const std::string& port) const {
        static const T none{};
        const std::shared_ptr<const T> value = heldIn<T>(inputs.at(port));
        return value ? *value : none;
    }
    const HandWork& handWork(const std::string& port) const { return held<HandWork>(port); }

    /// As `remember`, for one small value of any type.
    template <class Make>
    auto rememberOne(const std::string& stage, const Make& make) const {
        return *heldIn<decltype(make())>(
            remember(stage, [&] { return Values{Handle::of(make())}; }).front());
    }

    double number(const Param& param) const { return std::get<double>(valueOf(param)); }
    bool flag(const Param& param) const { return std::get<bool>(valueOf(param)); }
    const std::string& choice(const Param& param) const {
        return std::get<std::string>(valueOf(param));
    }
    const ParamValue& valueOf(const Param& param) const { return params.at(param.key).value; }
};

/// Whether one of its images is in chunks.
inline bool hasChunks(const Context& context) {
    return std::ranges::any_of(context.inputs, [](const auto& entry) {
        const auto* image = std::get_if<Image>(&entry.second);
        return image != nullptr && image->isChunked();
    });
}

/// A way to work on a step in the views. Its menu entry and button derive from it.
struct ToolSpec {
    /// What its places must lie on, among the step's objects.
    enum class Aim { Anywhere, EachOnAnObject, MiddleOnAnObject };

    /// Also names its icon. Operations that declare the same id share one button.
    std::string id;
    /// "click", "pair", "rectangle", "circle", "polygon", or one that a part of the window adds.
    std::string gesture;
    std::string label;
    /// The port that its work goes to; empty for a tool that only sets parameters or moves the
    /// view.
    std::string port;
    std::string help;
    std::string shortcut;
    /// The verb of its edits; empty for the id.
    std::string action;
    Aim aim = Aim::Anywhere;
    /// Whether its edits hold at every time point, and not just at the one on show.
    bool isForAllTimes = false;
    /// Of a gesture that makes several kinds of edit, their verbs in place of `action`.
    std::vector<std::string> verbs;
    /// Whether it is also offered with every step that is computed from its own.
    bool isOfferedDownstream = false;

    const std::string& verb() const { return action.empty() ? id : action; }
};

/// How an operation takes a model from a file, and how it learns one where it has none.
struct ModelSpec {
    /// What the user calls it, in lower case.
    std::string noun;
    /// Throws Error, with the cause, for one that it cannot use.
    std::function<void(const Model&)> check;
    /// What the hand work or the optional inputs of one image teach. It gets no parameters, and a
    /// handle of no bytes is no lesson. Null for an operation that does not learn.
    std::function<Handle(const Context&)> lessonOf;
    /// From the lessons of all items and time points, of which there may be none, and from the
    /// settings with these keys.
    std::function<Model(const Device&, const std::vector<Handle>&, const Settings&)> learn;
    std::vector<std::string> keys;
    /// Throws Error, naming the file and the cause.
    std::function<Model(const std::filesystem::path&)> read = readModel;
    /// The files that it reads, for a file dialog.
    std::string files = "Voxcaliper models (*.voxmodel)";
    /// Whether it has none until the user opens one.
    bool isRequired = false;
};

/// How far around a voxel its result looks.
struct Reach {
    /// By key, the multiples of its lengths that add up to that.
    std::map<std::string, double> lengths;
    /// Whether any voxel may matter, though the near ones mostly decide.
    bool isUnbounded = false;

    static Reach unbounded() { return {.isUnbounded = true}; }
};

/// A description and a pure function. Forms, flags, tools and cache keys all derive from it.
struct Operation {
    /// Lives in users' scripts and files; keep it stable.
    std::string id;
    std::string label;
    std::string help;
    /// The ports that are wired to sources and to other steps. The first is the main one.
    std::vector<Port> inputs;
    /// The ports that the document feeds: hand work, and attachments by their type.
    std::vector<Port> attached;
    /// The first is the main one. One that shares its key with a Flag is made only when that is
    /// set.
    std::vector<Port> outputs;
    std::vector<Param> params;
    std::vector<ToolSpec> tools;
    /// Returns a value for each output, in order.
    std::function<Values(Context&)> run;
    /// Whether it works where the user draws. It starts on the main image, and leaves that on show.
    bool isProbe = false;
    /// Whether it puts its inputs in another place, so that they need not line up beforehand.
    bool movesImages = false;
    /// Whether what follows from it takes the place of a label map that it reads, on screen.
    bool hidesLabels = false;
    /// Whether it only holds work by hand. It then has a tab of its own, and is no command.
    bool isEditor = false;
    /// Whether it passes on only some of the objects that it reads.
    bool dropsObjects = false;
    /// Whether it sees its main input through the window that the user has set for the source.
    bool followsWindow = false;
    /// Of one that can also run on a part of its images, or on every few voxels.
    std::optional<Reach> reach;
    /// Whether it takes images that are in chunks, and gives the same bits for them.
    bool worksInTiles = false;
    /// Of one that does not: a sentence on what else measures a large image.
    std::string insteadOfTiles;
    /// Whether it only picks a box of its input, by the numbers of voxels.
    bool picksBox = false;
    std::optional<ModelSpec> model;
    /// Of code that may change while its id stays, such as a plug-in's; otherwise null.
    std::function<std::string()> version;
    /// Its heading in menus.
    std::string group;

    bool learns() const { return model && model->learn; }
    /// Whether its result is its main input put right, as a steadied time lapse is.
    bool realignsImage() const { return movesImages && inputs[0].keepsChannels; }
    /// Whether it works on two of a kind, such as two masks.
    bool takesPair() const {
        return inputs.size() >= 2 && inputs[0].kind == inputs[1].kind &&
               (inputs.size() == 2 || inputs[0].kind == Kind::Mask);
    }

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
