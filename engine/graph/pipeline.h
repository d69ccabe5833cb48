#pragma once

#include "engine/graph/operation.h"

#include <set>

namespace voxcaliper {

/// Names a value: a source by its role ("image"), or a step's output ("smooth.image").
using Ref = std::string;

/// The role of an item's first source.
constexpr std::string_view mainRole = "image";

inline bool namesSource(const Ref& ref) {
    return !ref.empty() && ref.find('.') == Ref::npos;
}

/// The id of the step that gives it; empty for a source.
inline std::string stepIdOf(const Ref& ref) {
    return namesSource(ref) ? "" : ref.substr(0, ref.find('.'));
}

struct Step {
    std::string id;
    const Operation* operation = nullptr;
    /// By wired port. An empty Ref is an input that nothing feeds.
    std::map<std::string, Ref> inputs;
    Settings settings;
    /// By key, the unit that a length or volume was typed in. One that has none here is in the unit
    /// of the current item.
    std::map<std::string, std::string> units;
    /// By port, the one channel that it reads: its name, or its number from 0.
    std::map<std::string, std::string> channels;
    /// What the user calls it; empty for its operation's label.
    std::string name;
    bool isOn = true;
    /// From a file, in place of what its operation brings or learns.
    std::optional<Model> model;

    bool operator==(const Step&) const = default;

    /// What feeds its first port; empty where there is none.
    Ref mainInput() const;
    /// Empty where it has chosen none.
    std::string channelOf(const std::string& port) const;
    Ref output(const Port& port) const { return id + '.' + port.key; }
    Ref mainOutput() const { return output(operation->outputs.front()); }
    /// Whether it reads all time points, whichever is on show.
    bool spansTime() const { return std::ranges::any_of(operation->inputs, &Port::isOverTime); }
    /// Its name, or else its operation's label, numbered from the second step of that operation on.
    std::string label() const;
    std::string label(const Port& output) const;
};

/// Steps in an order in which each names only sources and earlier outputs.
/// Members that take a step's id, a port or a key throw Error for an unknown one.
class Pipeline {
public:
    bool operator==(const Pipeline& other) const { return all_ == other.all_; }

    /// Those that run. What was wired to a step that is switched off reads that one's input.
    const std::vector<Step>& steps() const { return running_ ? *running_ : all_; }
    /// As the user has set them up, on or off.
    const std::vector<Step>& allSteps() const { return all_; }
    /// As it runs, unless it is switched off.
    const Step& step(std::string_view id) const;
    bool has(std::string_view id) const;
    const Param& paramOf(const std::string& id, const std::string& key) const;

    /// The step and the index of the output that `ref` names.
    std::pair<const Step*, std::size_t> producerOf(const Ref& ref) const;
    /// That of a source too.
    const Port& portOf(const Ref& ref) const;
    /// The source that its first input is made from, whose unit and time point it works in.
    Ref sourceOf(const Step& step) const;
    bool readsSources() const;
    bool learns() const;
    bool isConsumed(const Ref& ref) const;
    /// Whether its own numbers no longer hold, because an editor reads its main output, or a later
    /// step drops some of its objects.
    bool isSuperseded(const Step& step) const;
    /// The last of this kind and type that is not an aside; empty when there is none.
    Ref lastOutput(Kind kind, std::string_view type = {}) const;
    /// The ids of the step and of all that it is computed from, on or off.
    std::set<std::string> upstreamOf(const std::string& id) const;
    /// The steps that run for nothing: others give measurements, and none of those reads them.
    std::set<std::string> idleSteps() const;
    /// The outputs that may feed a port: of the right kind, and not computed from this step.
    std::vector<Ref> candidates(const std::string& id, const Port& port) const;

    /// Puts a step at this place among all steps, as it is. Throws Error where it does not fit.
    void put(const Step& step, std::size_t place);
    void append(const Step& step) { put(step, all_.size()); }
    /// Adds a step at the end, fed by the latest outputs that suit it, and returns its id. Where a
    /// step lacks an input that it can give, it goes in before that one. The operation must outlive
    /// it. `insertStep` finds a step's place by its kind.
    std::string add(const Operation& operation);
    /// Steps that it fed take its own input, or else the latest output that suits them.
    void remove(const std::string& id);
    /// Moves it to this place among the others, with its wiring. Throws Error where a step would
    /// then come before one that it reads.
    void reorder(const std::string& id, std::size_t place);
    void switchStep(const std::string& id, bool isOn);
    void rename(const std::string& id, const std::string& name);
    /// Steps that the source fed take the main one.
    void forgetSource(const Ref& role);

    /// Reorders the steps where `from` comes later. The port's channel is no longer chosen. An
    /// empty `from` leaves the port unfed.
    void connect(const std::string& id, const std::string& port, const Ref& from);
    /// Empty leaves it to the input.
    void setChannel(const std::string& id, const std::string& port, const std::string& channel);

    /// Nothing makes the parameter automatic. Throws Error for an invalid value.
    void set(const std::string& id, const std::string& key, const std::optional<ParamValue>& value);
    /// Of a typed length or volume. Throws Error for another setting, or an unknown unit.
    void setUnit(const std::string& id, const std::string& key, const std::string& unit);
    /// Throws Error, naming it, for one that the step cannot use.
    void setModel(const std::string& id, const std::optional<Model>& model);
    /// Applies "STEP.KEY=VALUE". KEY may also be `on`, `model`, `channel` or `PORT.channel`.
    void set(std::string_view assignment);

    std::size_t indexOf(std::string_view id) const;

private:
    /// Throws Error for an unknown port.
    static const Port& inputOf(const Step& step, const std::string& port);
    /// Has the steps from `first` on read the input of `gone` in place of its outputs, or else
    /// what `otherwise` gives for their port and place.
    void bypass(const Step& gone, std::vector<Step>& steps, std::size_t first,
                const std::function<Ref(const Port&, std::size_t)>& otherwise) const;
    std::set<std::string> downstreamOf(const std::string& id) const;
    /// Every change ends with this.
    void findRunning();

    std::vector<Step> all_;
    /// Only while some are switched off.
    std::optional<std::vector<Step>> running_;
};

} // namespace voxcaliper
