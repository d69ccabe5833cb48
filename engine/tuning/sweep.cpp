#include "engine/tuning/sweep.h"

#include "engine/detections/exports.h"
#include "engine/tuning/matching.h"
#include "engine/tuning/plateau.h"
#include "kernels/runtime/error.h"

#include <fmt/format.h>

namespace voxcaliper {

namespace sweeping {
namespace {

Numbers numbersOf(Evaluator& evaluator) {
    const Document& document = evaluator.document();
    Numbers numbers = evaluator.numbers(document.currentItem);
    if (std::ranges::count(numbers, "f1", &NamedNumber::key) > 0 || document.isEmpty() ||
        examplesOf(document.item(), {}).marks.empty()) {
        return numbers;
    }
    if (const ShapesPtr found = objectsToMatch(evaluator)) {
        const Geometry grid = evaluator.allChannels(Ref(mainRole), document.currentItem).geometry;
        const Numbers scores =
            voxcaliper::numbersOf(matchExamples(examplesOf(document.item(), grid), found, grid));
        numbers.insert(numbers.begin(), scores.begin(), scores.end());
    }
    return numbers;
}

Plateau topOf(const Sweep& sweep) {
    std::vector<double> scores(sweep.cells.size());
    for (std::size_t i = 0; i < scores.size(); ++i) {
        scores[i] = sweep.numberAt(i, "f1");
    }
    return highestPlateau(scores, sweep.width());
}

/// Given examples: the swept steps' other typed numbers and choices, but for those that pick a
/// method.
std::vector<std::string> othersTyped(const Document& document,
                                     const std::vector<SweepRange>& ranges) {
    std::vector<std::string> names;
    if (document.pipeline.lastOutput(Kind::Shapes).empty() ||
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

double Sweep::numberAt(std::size_t cell, const std::string& key) const {
    const Numbers& numbers = cells[cell].numbers;
    const auto found = std::ranges::find(numbers, key, &NamedNumber::key);
    return found == numbers.end() ? NAN : found->value;
}

std::optional<std::size_t> Sweep::best() const {
    const Plateau top = sweeping::topOf(*this);
    return top.height > 0 ? std::optional(top.middle) : std::nullopt;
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
        throw Error(fmt::format(
            "The sweep has {} settings, and the limit is 10,000. Try fewer values.", count));
    }
    sweep.cells.resize(count);
    Sweep freer = sweep;
    freer.freed = othersTyped(evaluator.document(), ranges);
    const double share = freer.freed.empty() ? 1 : 0.5;
    fill(sweep, evaluator.over(evaluator.document(), 0, share), device.share(0, share), onCell);
    if (!freer.freed.empty()) {
        fill(freer, evaluator.over(evaluator.document(), share, 1), device.share(share, 1), {});
        const auto fitOf = [](const Sweep& own) {
            const Plateau top = topOf(own);
            return std::pair(top.height, top.cells);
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
