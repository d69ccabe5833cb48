#include "engine/ops/objects/gates.h"

#include "engine/ops/objects/object_steps.h"
#include "kernels/runtime/error.h"

#include <fmt/format.h>
#include <numeric>

namespace voxcaliper {

namespace gates {
namespace {

const std::initializer_list<std::string_view> usualColumns{"volume", "diameter"};
const std::initializer_list<std::string_view> usualOthers{"sphericity", "mean"};

const Param by{.key = "by",
               .label = "Choose by",
               .kind = ParamKind::Choice,
               .help = "Drag the range or the lasso in the plot under Results.",
               .initial = "range",
               .choices = {"range", "lasso"},
               .choiceLabels = {"a range", "a lasso"}};

const Param column = [] {
    Param param =
        columnParam("column", "Column", "Choose the measurement that tells the objects apart.");
    param.resets = {"low", "high", "lasso"};
    return param;
}();

const Param other = [] {
    Param param = columnParam("other", "Against", "The lasso's second column, which runs upwards.");
    param.onlyWith = {by.key, {"lasso"}};
    param.resets = {"lasso"};
    return param;
}();

const Param lasso{.key = "lasso",
                  .label = "Corners",
                  .kind = ParamKind::Text,
                  .help = "The lasso's corners, as pairs of values.",
                  .initial = "",
                  .isAdvanced = true,
                  .onlyWith = {by.key, {"lasso"}}};

Param boundParam(const char* key, const char* label, const char* help, double ValueRange::* end) {
    const auto suggest = [end](const Context& context) {
        constexpr int bars = 48;
        const Table& table = context.shapes("objects")->table;
        const std::vector values =
            numbersOf(table, chosenColumn(context, column, table, usualColumns));
        const ValueRange range = rangeOf(values);
        if (range.high <= range.low || !std::isnormal(range.high - range.low)) {
            const double only = std::isfinite(range.low) ? range.low : 0;
            return Suggestion{only, {only, only + 1}};
        }
        const double step = roundStepBelow((range.high - range.low) / 200);
        const ValueRange round{withDigits(std::floor(range.low / step) * step, 12),
                               withDigits(std::ceil(range.high / step) * step, 12)};
        Suggestion suggestion{.value = round.*end,
                              .range = round,
                              .step = step,
                              .histogram = std::vector<double>(bars)};
        for (const double value : values) {
            if (std::isfinite(value)) {
                ++suggestion.histogram[std::clamp(
                    static_cast<int>((value - round.low) / (round.high - round.low) * bars), 0,
                    bars - 1)];
            }
        }
        return suggestion;
    };
    return {.key = key,
            .label = label,
            .help = help,
            .suggest = suggest,
            .onlyWith = {by.key, {"range"}}};
}

const Param low = boundParam("low", "From", "Raise it to leave out low values.", &ValueRange::low);
const Param high =
    boundParam("high", "Up to", "Lower it to leave out high values.", &ValueRange::high);

const Param action{.key = "action",
                   .label = "Those objects are",
                   .kind = ParamKind::Choice,
                   .help = "Choose whether they stay, or all the others do.",
                   .initial = "keep",
                   .choices = {"keep", "remove"},
                   .choiceLabels = {"kept", "removed"}};

const Param className{
    .key = "name",
    .label = "Class",
    .kind = ParamKind::Text,
    .help = "Name the class of those objects. Add this step again for each further class.",
    .initial = "Positive"};

/// The classes so far, in the order of their steps.
struct ClassNames {
    std::vector<std::string> names{"Other"};
};

std::vector<bool> rowsInGate(Context& context) {
    const Table& table = context.shapes("objects")->table;
    const Column& across = offerColumns(context, column, table, usualColumns);
    if (context.choice(by) == "lasso") {
        offerColumns(context, other, table, usualOthers);
    }
    context.params.at(low.key).unit = context.params.at(high.key).unit = across.unit;
    const Gate gate = gateOf(context.params, table);
    if (gate.isLasso() && gate.lasso.size() < 3) {
        context.notices.emplace_back("Draw a lasso around the objects in the plot, under Results.");
        return std::vector<bool>(table.rows(), true);
    }
    if (gate.range.low > gate.range.high) {
        context.notices.emplace_back("From is above Up to, so no object lies in the range.");
    }
    return gate.rowsIn(table);
}

Values filter(Context& context) {
    const Shapes& all = *context.shapes("objects");
    const std::vector<bool> inside = rowsInGate(context);
    std::vector<int> rows;
    std::vector<kernels::Label> labels(all.size());
    const bool keeps = context.choice(action) == "keep";
    for (int row = 0; row < std::ssize(inside); ++row) {
        if (inside[row] == keeps) {
            rows.push_back(row);
            labels[row] = all.labels ? static_cast<kernels::Label>(all.labelOf(row)) : 0;
        }
    }
    Shapes kept = all.subset(rows);
    kept.details = all.details.as<ClassNames>() ? all.details : Handle();
    Value map;
    if (all.labels) {
        Image image = relabelled(context, labels);
        image.segmentation = all.segmentation;
        kept.labels = image.channels.front();
        map = image;
    }
    const auto count = static_cast<double>(rows.size());
    const auto total = static_cast<double>(all.size());
    Numbers numbers{{"kept", "Kept", count, "", NamedNumber::Answer},
                    {"removed", "Removed", total - count},
                    fraction("kept_fraction", "Share kept", count / total)};
    if (const Column* sizes = kept.table.find("volume")) {
        const double sum = std::accumulate(sizes->values.begin(), sizes->values.end(), 0.0);
        const bool isVolume = kept.grid.isVolume();
        numbers.push_back(
            {"mean_volume", isVolume ? "Mean volume" : "Mean area", sum / count, sizes->unit});
        numbers.push_back(
            {"total_volume", isVolume ? "Total volume" : "Total area", sum, sizes->unit});
    }
    return {std::make_shared<const Shapes>(std::move(kept)), map, numbers};
}

Rgb colourOfClass(std::size_t place) {
    constexpr std::array<Rgb, 7> colours{{{0.55, 0.6, 0.68},
                                          {1, 0.62, 0.1},
                                          {0.2, 0.75, 1},
                                          {0.3, 0.85, 0.4},
                                          {0.95, 0.4, 0.8},
                                          {0.95, 0.9, 0.25},
                                          {0.95, 0.3, 0.25}}};
    return place < colours.size() ? colours.at(place) : labelColour(static_cast<long long>(place));
}

Values classify(Context& context) {
    Shapes objects = *context.shapes("objects");
    const std::vector<bool> inside = rowsInGate(context);
    const std::string& name = context.choice(className);
    if (name.empty()) {
        throw Error("Give the class a name.");
    }
    const auto earlier = objects.details.as<ClassNames>();
    ClassNames classes = earlier ? *earlier : ClassNames();
    if (std::ranges::count(classes.names, name) == 0) {
        classes.names.push_back(name);
    }
    const Column* before = earlier ? objects.table.find("class") : nullptr;
    Column named{.key = "class", .label = "Class"};
    std::vector<kernels::Label> numbers;
    objects.lookOf.clear();
    for (std::size_t row = 0; row < inside.size(); ++row) {
        named.texts.push_back(inside[row]         ? name
                              : before != nullptr ? before->texts.at(row)
                                                  : classes.names.front());
        objects.lookOf.push_back(std::ranges::find(classes.names, named.texts.back()) -
                                 classes.names.begin());
        numbers.push_back(objects.lookOf.back() + 1);
    }
    objects.table.add(std::move(named));
    objects.looks.assign(classes.names.size(), objects.looks.front());
    std::vector<std::pair<std::string, Rgb>> segments;
    for (std::size_t i = 0; i < classes.names.size(); ++i) {
        objects.looks[i].name = objects.labels ? "" : classes.names[i];
        objects.looks[i].colour = segments.emplace_back(classes.names[i], colourOfClass(i)).second;
    }
    objects.details = Handle::of(classes);
    const auto count = static_cast<double>(std::ranges::count(inside, true));
    const Value map =
        objects.labels ? withSegments(relabelled(context, numbers), segments) : Value();
    return {std::make_shared<const Shapes>(std::move(objects)), map,
            Numbers{{"in_class", name, count, "", NamedNumber::Answer},
                    fraction("class_fraction", name + ", share",
                             count / static_cast<double>(inside.size()))}};
}

} // namespace
} // namespace gates

bool hasGate(const Operation& operation) {
    return operation.findParam(gates::lasso.key) != nullptr;
}

Gate gateOf(const UsedParams& params, const Table& table) {
    using namespace gates;
    const Context context{.params = params};
    Gate gate{chosenColumn(context, column, table, usualColumns).key};
    if (context.choice(by) == "lasso") {
        gate.other = chosenColumn(context, other, table, usualOthers).key;
        gate.lasso = lassoIn(context.choice(lasso));
    } else {
        gate.range = {params.at(low.key).isAutomatic ? -infinity : context.number(low),
                      params.at(high.key).isAutomatic ? infinity : context.number(high)};
    }
    return gate;
}

void setGate(Pipeline& pipeline, const std::string& id, const Gate& gate) {
    using namespace gates;
    const auto set = [&](const Param& param, bool isSet, const ParamValue& value) {
        pipeline.set(id, param.key, isSet ? std::optional(value) : std::nullopt);
    };
    set(by, gate.isLasso(), "lasso");
    set(column, true, gate.column);
    set(other, gate.isLasso(), gate.other);
    set(lasso, gate.isLasso(), textOfLasso(gate.lasso));
    set(low, std::isfinite(gate.range.low), gate.range.low);
    set(high, std::isfinite(gate.range.high), gate.range.high);
}

std::vector<Operation> gateOperations() {
    using namespace gates;
    Operation filtering{.id = "filter",
                        .label = "Filter objects",
                        .help = "Keeps or removes the objects whose measurements lie in a range, "
                                "or in a lasso on a scatter plot.",
                        .inputs = {objectsPort()},
                        .outputs = objectOutputs("Kept objects"),
                        .params = {by, column, other, low, high, action, lasso},
                        .run = filter};
    filtering.dropsObjects = true;
    filtering.outputs[1] = {
        .key = "map", .label = "Kept labels", .kind = Kind::Labels, .isAside = true};
    return {filtering,
            {.id = "group",
             .label = "Classify objects",
             .help = "Gives a class and a colour to the objects whose measurements lie in a range "
                     "or a lasso, and counts them.",
             .inputs = {objectsPort()},
             .outputs = objectOutputs("Classified objects"),
             .params = {className, by, column, other, low, high, lasso},
             .run = classify}};
}

} // namespace voxcaliper
