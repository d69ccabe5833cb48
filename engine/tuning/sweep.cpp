#include "engine/tuning/sweep.h"

#include "engine/detections/exports.h"
#include "engine/tuning/examples.h"
#include "kernels/runtime/error.h"

#include <fmt/format.h>

#include <set>

namespace voxcaliper {

namespace sweeping {
namespace {

std::vector<std::string> partsOf(std::string_view text, char separator) {
    std::vector<std::string> parts;
    for (const auto part : std::views::split(text, separator)) {
        parts.emplace_back(part.begin(), part.end());
    }
    return parts;
}

/// Where the ends are the slider's, the values are some that it can take.
std::vector<ParamValue> numbersOver(const SweepRange& range, const Param& param,
                                    const Suggestion& slider, int usualCount) {
    const double from = range.from.value_or(std::max(slider.range.low, param.limits.low));
    const double to = range.to.value_or(std::min(slider.range.high, param.limits.high));
    const int count = range.count > 0 ? range.count : usualCount;
    const bool isLogarithmic = slider.isLogarithmic && std::min(from, to) > 0;
    const bool isTyped = range.from || range.to;
    const bool isWhole = param.kind == ParamKind::Segment ||
                         (slider.step == 1 && !isLogarithmic && param.dimension == Dimension::None);
    const Param end{.label = param.label, .limits = param.limits};
    validate(end, from);
    validate(end, to);
    std::vector<ParamValue> values;
    for (int i = 0; i < count; ++i) {
        const double share = count > 1 ? i / (count - 1.0) : 0;
        double value =
            isLogarithmic ? from * std::pow(to / from, share) : std::lerp(from, to, share);
        if (isWhole) {
            value = std::round(value);
        } else if (!isLogarithmic && !isTyped) {
            value = withDigits(std::round(value / slider.step) * slider.step, 12);
        } else {
            value = withDigits(value, isTyped ? 6 : 3);
        }
        value = std::clamp(value + 0.0, std::min(from, to), std::max(from, to));
        if (values.empty() || values.back() != ParamValue(value)) {
            values.emplace_back(value);
        }
    }
    return values;
}

std::vector<SweepAxis> axesFor(Evaluator& evaluator, const std::vector<SweepRange>& ranges) {
    checkSweepRanges(ranges);
    // The grid must not depend on the values that it replaces.
    Document document = evaluator.document();
    for (const SweepRange& range : ranges) {
        document.pipeline.set(range.step(), range.key(), std::nullopt);
    }
    Evaluator automatic = evaluator.over(document, 0, 0);
    std::vector<SweepAxis> axes;
    for (const SweepRange& range : ranges) {
        const Param& param = document.pipeline.paramOf(range.step(), range.key());
        const UsedParams all =
            automatic.run(document.pipeline.step(range.step()), document.currentItem)->params;
        if (!param.matters([&](const std::string& key) { return all.at(key).value; }) &&
            std::ranges::count(ranges, range.step() + '.' + param.onlyWith.first,
                               &SweepRange::name) == 0) {
            throw Error(fmt::format("{} has no effect unless {} is {}.", range.name,
                                    param.onlyWith.first, param.onlyWith.second.front()));
        }
        const UsedParam& used = all.at(param.key);
        SweepAxis& axis = axes.emplace_back(range, param.label, used.unit);
        if (!axis.values.empty()) {
            continue;
        }
        if (param.kind == ParamKind::Flag) {
            axis.values = {false, true};
        } else if (param.kind == ParamKind::Choice) {
            axis.values.assign(param.choices.begin(), param.choices.end());
        } else {
            axis.values = numbersOver(range, param, used.suggestion, ranges.size() == 1 ? 32 : 16);
        }
        for (const ParamValue& value : axis.values) {
            validate(param, value);
        }
    }
    return axes;
}

Numbers numbersOf(Evaluator& evaluator) {
    const Document& document = evaluator.document();
    Numbers numbers = evaluator.numbers(document.currentItem);
    if (std::ranges::count(numbers, "f1", &NamedNumber::key) > 0 || document.isEmpty() ||
        examplesOf(document.item(), {}).marks.empty()) {
        return numbers;
    }
    if (const std::optional<Objects> found = objectsToMatch(evaluator)) {
        const Numbers scores =
            voxcaliper::numbersOf(matchExamples(examplesOf(document.item(), found->grid), *found));
        numbers.insert(numbers.begin(), scores.begin(), scores.end());
    }
    return numbers;
}

using Place = std::array<Index, 2>;

/// Takes the cells that are joined to the seed out of `isHigh`.
std::vector<Place> takePlateau(std::vector<bool>& isHigh, const Place& size, const Place& seed) {
    std::vector<Place> plateau;
    for (std::vector<Place> waiting{seed}; !waiting.empty();) {
        const auto [x, y] = waiting.back();
        waiting.pop_back();
        if (x >= 0 && x < size[0] && y >= 0 && y < size[1] && isHigh[y * size[0] + x]) {
            isHigh[y * size[0] + x] = false;
            plateau.push_back({x, y});
            waiting.insert(waiting.end(), {{x - 1, y}, {x + 1, y}, {x, y - 1}, {x, y + 1}});
        }
    }
    return plateau;
}

/// The farthest from its rim and from the grid's, and of those the nearest to its centroid.
Place middleOf(const std::vector<Place>& plateau, const Place& size) {
    const std::set<Place> inside(plateau.begin(), plateau.end());
    const Index count = std::ssize(plateau);
    std::set<Place> rim;
    Place sum{};
    for (const auto& [x, y] : plateau) {
        sum = {sum[0] + x, sum[1] + y};
        for (const Place& next : {Place{x - 1, y}, {x + 1, y}, {x, y - 1}, {x, y + 1}}) {
            if (!inside.contains(next) && (size[1] > 1 || next[1] == 0)) {
                rim.insert(next);
            }
        }
    }
    const auto squareOf = [](Index dx, Index dy) { return dx * dx + dy * dy; };
    std::vector<std::tuple<Index, Index, Place>> ranked;
    for (const Place& own : inside) {
        Index depth = std::numeric_limits<Index>::max();
        for (const Place& other : rim) {
            depth = std::min(depth, squareOf(own[0] - other[0], own[1] - other[1]));
        }
        ranked.emplace_back(-depth, squareOf(own[0] * count - sum[0], own[1] * count - sum[1]),
                            own);
    }
    return std::get<Place>(std::ranges::min(ranked));
}

Place sizeOf(const Sweep& sweep) {
    return {static_cast<Index>(sweep.width()),
            static_cast<Index>(sweep.cells.size() / sweep.width())};
}

/// The highest F1, or 0, and its largest plateau.
std::pair<double, std::vector<Place>> topOf(const Sweep& sweep) {
    double highest = 0;
    std::vector<bool> isHigh(sweep.cells.size());
    for (std::size_t i = 0; i < isHigh.size(); ++i) {
        highest = std::fmax(highest, sweep.numberAt(i, "f1"));
    }
    for (std::size_t i = 0; i < isHigh.size(); ++i) {
        isHigh[i] = sweep.numberAt(i, "f1") == highest;
    }
    std::vector<Place> largest;
    for (Index i = 0; i < std::ssize(isHigh); ++i) {
        const Place size = sizeOf(sweep);
        std::vector<Place> plateau = takePlateau(isHigh, size, {i % size[0], i / size[0]});
        if (plateau.size() > largest.size()) {
            largest = std::move(plateau);
        }
    }
    return {highest, largest};
}

/// Given examples: the swept steps' other typed numbers and choices, but for those that pick a
/// method.
std::vector<std::string> othersTyped(const Document& document,
                                     const std::vector<SweepRange>& ranges) {
    std::vector<std::string> names;
    if (document.pipeline.lastOutput(Kind::Objects).empty() ||
        examplesOf(document.item(), {}).marks.empty()) {
        return names;
    }
    for (const Step& step : document.pipeline.steps()) {
        const std::vector<Param>& params = step.operation->params;
        for (const Param& param : params) {
            const std::string name = step.id + '.' + param.key;
            const bool isOther = step.settings.contains(param.key) &&
                                 std::ranges::count(ranges, step.id, &SweepRange::step) > 0 &&
                                 std::ranges::count(ranges, name, &SweepRange::name) == 0;
            const bool picksAMethod = std::ranges::any_of(
                params, [&](const Param& other) { return other.onlyWith.first == param.key; });
            if (isOther && !picksAMethod &&
                (param.kind == ParamKind::Number || param.kind == ParamKind::Choice)) {
                names.push_back(name);
            }
        }
    }
    return names;
}

void fill(Sweep& sweep, const Evaluator& evaluator, const Device& device,
          const std::function<void(const Sweep&)>& onCell) {
    const std::size_t count = sweep.cells.size();
    const std::size_t height = count / sweep.width();
    Document document = evaluator.document();
    // The parameter that is declared earlier changes less often, so what precedes the other is
    // reused.
    const auto orderOf = [&](const SweepAxis& axis) {
        return std::pair(&document.pipeline.step(axis.step()),
                         &document.pipeline.paramOf(axis.step(), axis.key()));
    };
    const bool goesByColumns = orderOf(sweep.axes.front()) < orderOf(sweep.axes.back());
    std::optional<Evaluator> last; // Keeps the shared steps cached.
    for (std::size_t turn = 0; turn < count; ++turn) {
        const double share = static_cast<double>(turn) / static_cast<double>(count);
        device.checkpoint(share);
        const std::size_t cell =
            goesByColumns ? turn % height * sweep.width() + turn / height : turn;
        sweep.adopt(cell, document.pipeline);
        Evaluator one = evaluator.over(document, share, share);
        try {
            sweep.cells[cell].numbers = numbersOf(one);
        } catch (const CardFailure&) {
            throw;
        } catch (const Error& error) {
            sweep.cells[cell].error = error.what();
        }
        last.emplace(std::move(one));
        if (onCell) {
            onCell(sweep);
        }
    }
}

} // namespace
} // namespace sweeping

SweepRange parseSweepRange(const Pipeline& pipeline, std::string_view text) {
    const std::size_t equals = text.find('=');
    SweepRange range{std::string(text.substr(0, equals))};
    if (range.name.find('.') == std::string::npos) {
        throw Error(fmt::format("\"{}\" does not begin with STEP.KEY.", text));
    }
    const Param& param = pipeline.paramOf(range.step(), range.key());
    if (equals == std::string_view::npos) {
        return range;
    }
    const auto valueOf = [&](const Param& own, const std::string& part) {
        const std::optional<ParamValue> value = parseValue(own, part);
        if (!value) {
            throw Error(fmt::format("\"{}\" cannot sweep over auto.", text));
        }
        return *value;
    };
    const std::vector<std::string> ends = sweeping::partsOf(text.substr(equals + 1), ':');
    if (ends.size() == 1) {
        for (const std::string& part : sweeping::partsOf(ends.front(), ',')) {
            range.values.push_back(valueOf(param, part));
        }
        return range;
    }
    if (ends.empty() || ends.size() > 3 || !param.suggest) {
        throw Error(fmt::format("\"{}\" has neither FROM:TO:COUNT for a number, nor A,B,C.", text));
    }
    const Param end{.label = param.label, .limits = param.limits};
    range.from = std::get<double>(valueOf(end, ends[0]));
    range.to = std::get<double>(valueOf(end, ends[1]));
    if (ends.size() == 3) {
        const Param count{.label = "The count", .limits = {1, mostSweptSettings}};
        range.count = static_cast<int>(std::get<double>(valueOf(count, ends[2])));
    }
    return range;
}

void checkSweepRanges(const std::vector<SweepRange>& ranges) {
    if (ranges.empty() || ranges.size() > 2 ||
        (ranges.size() == 2 && ranges[0].name == ranges[1].name)) {
        throw Error("A sweep takes one parameter, or two different ones.");
    }
}

double Sweep::numberAt(std::size_t cell, const std::string& key) const {
    const Numbers& numbers = cells[cell].numbers;
    const auto found = std::ranges::find(numbers, key, &NamedNumber::key);
    return found == numbers.end() ? NAN : found->value;
}

std::optional<std::size_t> Sweep::best() const {
    using namespace sweeping;
    const auto [highest, largest] = topOf(*this);
    if (highest == 0) {
        return std::nullopt;
    }
    const Place size = sizeOf(*this);
    const auto [x, y] = middleOf(largest, size);
    return y * size[0] + x;
}

void Sweep::adoptBest(Pipeline& pipeline) const {
    if (const std::optional<std::size_t> cell = winner().best()) {
        winner().adopt(*cell, pipeline);
    }
}

void Sweep::adopt(std::size_t cell, Pipeline& pipeline) const {
    for (const std::string& name : freed) {
        pipeline.set(name + "=auto");
    }
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
        pipeline.set(axes[axis].step(), axes[axis].key(), valueOf(cell, axis));
    }
}

Table Sweep::table() const {
    Table table;
    for (std::size_t cell = 0; cell < cells.size(); ++cell) {
        table.addRow();
        for (std::size_t axis = 0; axis < axes.size(); ++axis) {
            if (const auto* number = std::get_if<double>(&valueOf(cell, axis))) {
                table.set({axes[axis].name, {}, *number, axes[axis].unit});
            } else {
                table.set(axes[axis].name, formatValue(valueOf(cell, axis)));
            }
        }
        table.set("status", cells[cell].error.empty() ? "ok" : cells[cell].error);
        for (const NamedNumber& number : cells[cell].numbers) {
            table.set(number);
        }
    }
    return table;
}

Sweep runSweep(Evaluator& evaluator, const std::vector<SweepRange>& ranges, const Device& device,
               const std::function<void(const Sweep&)>& onCell) {
    using namespace sweeping;
    Sweep sweep{axesFor(evaluator, ranges)};
    const std::size_t count =
        sweep.width() * (ranges.size() > 1 ? sweep.axes.back().values.size() : 1);
    if (count > mostSweptSettings) {
        throw Error(fmt::format("{} settings are past the limit of 10,000.", count));
    }
    sweep.cells.resize(count);
    Sweep freer = sweep;
    freer.freed = othersTyped(evaluator.document(), ranges);
    const double share = freer.freed.empty() ? 1 : 0.5;
    fill(sweep, evaluator.over(evaluator.document(), 0, share), device.share(0, share), onCell);
    if (!freer.freed.empty()) {
        fill(freer, evaluator.over(evaluator.document(), share, 1), device.share(share, 1), {});
        const auto fitOf = [](const Sweep& own) {
            const auto [highest, plateau] = topOf(own);
            return std::pair(highest, highest > 0 ? plateau.size() : 0);
        };
        sweep.freer =
            fitOf(freer) > fitOf(sweep) ? std::make_shared<const Sweep>(std::move(freer)) : nullptr;
    }
    if (!sweep.freer &&
        std::ranges::none_of(sweep.cells, &std::string::empty, &Sweep::Cell::error)) {
        throw Error(sweep.cells.front().error);
    }
    return sweep;
}

} // namespace voxcaliper
