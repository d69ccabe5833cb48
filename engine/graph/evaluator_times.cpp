#include "engine/data/hash.h"
#include "engine/graph/evaluator.h"
#include "engine/graph/tools.h"

#include <fmt/ranges.h>

// The evaluator's work across an item's time points.
namespace voxcaliper {

std::vector<Ref> Evaluator::rolesWithTime(std::size_t item) {
    std::vector<Ref> roles;
    for (const Source& source : document_.items[item].sources) {
        if (allChannels(source.role, item).timepoints > 1) {
            roles.push_back(source.role);
        }
    }
    return roles;
}

Evaluator::Times Evaluator::timesOf(std::size_t item) {
    const std::vector<Ref> changing = rolesWithTime(item);
    const int count = changing.empty() ? 1 : allChannels(changing.front(), item).timepoints;
    Item then = document_.items[item];
    TimeStamps stamps;
    for (const Ref& role : changing) {
        stamps = stamps.areKnown() ? stamps : allChannels(role, item).timeStamps;
        if (const int own = allChannels(role, item).timepoints; own != count) {
            throw Error(fmt::format("\"{}\" has {} time points, but another file has {}. Use files "
                                    "with the same number of time points.",
                                    document_.nameOf(role), own, count));
        }
        then.source(role).options.keptOverTime = std::make_shared<std::any>();
        then.source(role).options.wantsSha256 = false;
    }
    return {count,
            [this, item, changing, count, then](int time) mutable {
                for (const Ref& role : changing) {
                    then.source(role).options.time = time;
                }
                Document document = document_;
                document.items.replace(item, then);
                return over(std::move(document), 1.0 * time / count, (time + 1.0) / count);
            },
            stamps};
}

void Evaluator::forEachTime(std::size_t item,
                            const std::function<void(Evaluator&, int, int)>& visit) {
    const Times times = timesOf(item);
    for (int time = 0; time < times.count; ++time) {
        Evaluator one = times.at(time);
        visit(one, time, times.count);
        computeMs_ += one.computeMs_;
    }
}

Evaluator Evaluator::atStart(std::size_t item) {
    Item first = document_.items[item];
    for (const Ref& role : rolesWithTime(item)) {
        first.source(role).options.time = 0;
    }
    Document document = document_;
    document.items.replace(item, std::move(first));
    return over(std::move(document), 0, 0);
}

void Evaluator::addTimes(Context& context, const Step& step, const Port& port, std::size_t item) {
    context.time = timePointOf(document_.pipeline, step, document_.items[item]);
    const Times times = timesOf(item);
    context.timeStamps = times.stamps;
    if (port.kind == Kind::Shapes) {
        context.series = seriesOf(step.inputs.at(port.key), item);
        return;
    }
    context.times = {times.count, [times, step, item](int time) {
                         Evaluator then = times.at(time);
                         std::map<std::string, Value> inputs;
                         for (const Port& each : step.operation->inputs) {
                             if (!step.inputs.at(each.key).empty()) {
                                 inputs[each.key] = then.input(step, each, item);
                             }
                         }
                         return inputs;
                     }};
}

// Only hand work differs between the time points, beside the files' contents.
std::string Evaluator::keyOverTime(const Ref& ref, std::size_t item) {
    const std::set<std::string> upstream = document_.pipeline.upstreamOf(stepIdOf(ref));
    std::string edits;
    for (const Edit& edit : document_.items[item].edits) {
        if (upstream.contains(edit.step) || !document_.pipeline.has(edit.step)) {
            edits += fmt::format("{:?}{}{}", edit.step, edit.time.value_or(-1), keyOf(edit));
        }
    }
    return sha256OfText(atStart(item).keyOf(ref, item) + edits);
}

std::shared_ptr<const std::vector<ShapesPtr>> Evaluator::seriesOf(const Ref& ref,
                                                                  std::size_t item) {
    const ResultPtr result = cached("series:" + keyOverTime(ref, item), [&] {
        std::vector<ShapesPtr> series;
        Index bytes = 0;
        forEachTime(item, [&](Evaluator& one, int time, int /*count*/) {
            try {
                Shapes shapes = *std::get<ShapesPtr>(one.value(ref, item));
                shapes.labels = nullptr;
                shapes.details = {};
                bytes += shapes.bytes();
                series.push_back(std::make_shared<const Shapes>(std::move(shapes)));
            } catch (const Error& error) {
                if (typeid(error) != typeid(Error)) {
                    throw;
                }
                throw Error(fmt::format("At time point {}: {}", time, error.what()));
            }
        });
        return Result{.outputs = {Handle::of(std::move(series), bytes)}};
    });
    return heldIn<std::vector<ShapesPtr>>(result->outputs.front());
}

} // namespace voxcaliper
