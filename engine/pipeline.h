#pragma once

#include "engine/operation.h"

namespace voxcaliper {

/// Names a value: a source by its role ("image"), or a step's output ("threshold.mask").
using Ref = std::string;

/// The role of an item's first source.
constexpr std::string_view mainRole = "image";

inline bool namesSource(const Ref& ref) {
    return !ref.empty() && ref.find('.') == Ref::npos;
}

struct Step {
    std::string id;
    const Operation* operation = nullptr;
    /// By port. An empty Ref is an input that nothing feeds.
    std::map<std::string, Ref> inputs;
    Settings settings;
    /// By key, the unit that a length or volume was typed in. One that has none here is in the unit
    /// of the current item.
    std::map<std::string, std::string> units;

    bool operator==(const Step&) const = default;

    Ref output(const Port& port) const { return id + '.' + port.key; }
    /// Its operation's label, numbered from the second step of that operation on.
    std::string label() const { return operation->label + numberSuffix(); }
    std::string label(const Port& output) const { return output.label + numberSuffix(); }

private:
    std::string numberSuffix() const;
};

/// Steps in an order in which each names only sources and earlier outputs.
/// Members that take a step's id, a port or a key throw Error for an unknown one.
class Pipeline {
public:
    bool operator==(const Pipeline&) const = default;

    const std::vector<Step>& steps() const { return steps_; }
    const Step& step(std::string_view id) const;
    const Param& paramOf(const std::string& id, const std::string& key) const;
    /// The step and the index of the output that `ref` names.
    std::pair<const Step*, std::size_t> producerOf(const Ref& ref) const;
    /// The source that its first input is made from, whose unit it works in.
    Ref sourceOf(const Step& step) const;
    bool isConsumed(const Ref& ref) const;
    /// Null when there is none.
    const Step* lastTaking(std::initializer_list<Takes> kinds) const;
    /// The last step that measures between two masks; null when there is none.
    const Step* lastComparison() const;
    /// Whether it has steps, and all are on detections.
    bool readsNoImage() const;
    bool reviewsDetections() const { return !lastOutput(Kind::Detections).empty(); }
    /// Empty when there is none.
    Ref lastOutput(Kind kind) const;

    /// Adds a step, fed by the latest outputs that suit it, and returns its id. Where a step lacks
    /// an input that it can give, it goes in before that one. The operation must outlive it.
    std::string add(const Operation& operation);
    /// Adds a stored step as it is. Throws Error where it does not fit.
    void append(const Step& step);
    /// Steps that it fed take its own input, or else the latest output that suits them.
    void remove(const std::string& id);
    /// Steps that the source fed take the main one.
    void forgetSource(const Ref& role);

    /// The outputs that may feed a port: of the right kind, and not computed from this step.
    std::vector<Ref> candidates(const std::string& id, const Port& port) const;
    /// Reorders the steps where `from` comes later.
    void connect(const std::string& id, const std::string& port, const Ref& from);

    /// Nothing makes the parameter automatic. Throws Error for an invalid value.
    void set(const std::string& id, const std::string& key, const std::optional<ParamValue>& value);
    /// Of a typed length or volume. Throws Error for another setting, or an unknown unit.
    void setUnit(const std::string& id, const std::string& key, const std::string& unit);
    /// Applies "STEP.KEY=VALUE".
    void set(std::string_view assignment);

private:
    std::size_t indexOf(std::string_view id) const;
    Kind kindOf(const Ref& ref) const;
    Ref latestOutput(Kind wanted, std::size_t before) const;
    bool dependsOn(const Step& step, const std::string& id) const;

    std::vector<Step> steps_;
};

} // namespace voxcaliper
