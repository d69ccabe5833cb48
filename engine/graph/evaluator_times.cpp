#include "engine/data/hash.h"
#include "engine/graph/evaluator.h"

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

void Evaluator::forEachTime(std::size_t item,
                            const std::function<void(Evaluator&, int, int)>& visit) {
    const std::vector<Ref> changing = rolesWithTime(item);
    const int count = changing.empty() ? 1 : allChannels(changing.front(), item).timepoints;
    Item then = document_.items[item];
    for (const Ref& role : changing) {
        if (const int own = allChannels(role, item).timepoints; own != count) {
            throw Error(fmt::format("\"{}\" has {} time points, but another file has {}. Use files "
                                    "with the same number of time points.",
                                    document_.nameOf(role), own, count));
        }
        then.source(role).options.keptOverTime = std::make_shared<std::any>();
        then.source(role).options.wantsSha256 = false;
    }
    Document document = document_;
    for (int time = 0; time < count; ++time) {
        for (const Ref& role : changing) {
            then.source(role).options.time = time;
        }
        document.items.replace(item, then);
        Evaluator one = over(document, 1.0 * time / count, (time + 1.0) / count);
        visit(one, time, count);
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

bool Evaluator::readsStart(const Step& step, const Port& port) {
    if (!port.isStartOfSecond) {
        return false;
    }
    const std::string& second = step.operation->inputs.at(1).key;
    return step.inputs.at(port.key) == step.inputs.at(second) &&
           step.channelOf(port.key) == step.channelOf(second);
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
