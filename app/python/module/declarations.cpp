#include "app/python/module/declarations.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

namespace voxcaliper::python {

namespace {

const char* wordFor(Kind kind) {
    static const std::map<Kind, const char*> words{{Kind::Mask, "mask"},
                                                   {Kind::Labels, "labels"},
                                                   {Kind::Coordinates, "coordinates"},
                                                   {Kind::NumberList, "numbers"},
                                                   {Kind::Shapes, "objects"},
                                                   {Kind::Chart, "table"},
                                                   {Kind::Table, "table"},
                                                   {Kind::HandWork, "edits"}};
    return words.contains(kind) ? words.at(kind) : "image";
}

std::vector<std::string> verbsFor(const Operation& operation, const Port& port) {
    std::vector<std::string> verbs;
    for (const ToolSpec& tool : operation.tools) {
        if (tool.port == port.key) {
            std::ranges::copy(tool.verbs.empty() ? std::vector{tool.verb()} : tool.verbs,
                              std::back_inserter(verbs));
        }
    }
    return verbs;
}

nb::list portsOf(const Operation& operation, const std::vector<Port>& ports) {
    nb::list list;
    for (const Port& port : ports) {
        if (port.kind == Kind::Handle) {
            break; // These come last, and no array can hold one.
        }
        nb::dict own;
        own["key"] = port.key;
        own["label"] = port.label;
        own["kind"] = wordFor(port.kind);
        own["optional"] = port.isOptional;
        own["over_time"] = port.isOverTime;
        own["actions"] = verbsFor(operation, port);
        list.append(own);
    }
    return list;
}

nb::dict paramOf(const Param& param) {
    constexpr std::array kinds{"number", "segment", "choice", "flag", "text"};
    constexpr std::array dimensions{"", "length", "volume", "intensity"};
    nb::dict own;
    own["key"] = param.key;
    own["label"] = param.label;
    own["help"] = param.help;
    own["kind"] = kinds.at(static_cast<std::size_t>(param.kind));
    own["dimension"] = dimensions.at(static_cast<std::size_t>(param.dimension));
    own["choices"] = param.choices;
    own["default"] = param.suggest || param.suggestChoice ? nb::none() : nb::cast(param.initial);
    return own;
}

} // namespace

nb::dict declarationOf(const Operation& operation) {
    nb::list params;
    for (const Param& param : operation.params) {
        params.append(paramOf(param));
    }
    nb::dict own;
    own["id"] = operation.id;
    own["help"] = operation.help;
    own["inputs"] = portsOf(operation, operation.inputs);
    own["attached"] = portsOf(operation, operation.attached);
    own["outputs"] = portsOf(operation, operation.outputs);
    own["params"] = params;
    own["model"] = operation.model ? operation.model->noun : "";
    return own;
}

} // namespace voxcaliper::python
