#include "engine/study/over_time.h"

#include "kernels/runtime/error.h"

#include <fmt/format.h>

namespace voxcaliper {

namespace {

int timePointsOf(Evaluator& evaluator, const Ref& role) {
    return evaluator.allChannels(role, evaluator.document().currentItem).timepoints;
}

} // namespace

std::vector<Ref> rolesWithTime(Evaluator& evaluator) {
    std::vector<Ref> roles;
    for (const Source& source : evaluator.document().item().sources) {
        if (timePointsOf(evaluator, source.role) > 1) {
            roles.push_back(source.role);
        }
    }
    return roles;
}

Table tableOverTime(Evaluator& evaluator, const std::function<Table(Evaluator&)>& make) {
    Document document = evaluator.document();
    const std::vector<Ref> changing = rolesWithTime(evaluator);
    const int count = changing.empty() ? 1 : timePointsOf(evaluator, changing.front());
    for (const Ref& role : changing) {
        if (const int own = timePointsOf(evaluator, role); own != count) {
            throw Error(fmt::format("\"{}\" has {} time points, but another file has {}. Use files "
                                    "with the same number of time points.",
                                    document.nameOf(role), own, count));
        }
    }
    document.changeItem([&](Item& item) {
        for (const Ref& role : changing) {
            item.source(role).options.keptOverTime = std::make_shared<std::any>();
        }
    });
    Table all({"time", "status"});
    for (int time = 0, failures = 0; time < count; ++time) {
        document.changeItem([&](Item& item) {
            for (const Ref& role : changing) {
                item.source(role).options.time = time;
            }
        });
        Evaluator one = evaluator.over(document, 1.0 * time / count, (time + 1.0) / count);
        try {
            all.append(make(one), {{"time", 1.0 * time}, {"status", "ok"}});
        } catch (const CardFailure&) {
            throw;
        } catch (const Error& error) {
            if (++failures == count) {
                throw;
            }
            all.addRow();
            all.set("time", 1.0 * time);
            all.set("status", error.what());
        }
    }
    return all;
}

Table numberTable(Evaluator& evaluator) {
    Table table;
    table.addRow();
    for (const NamedNumber& number : evaluator.numbers(evaluator.document().currentItem)) {
        table.set(number);
    }
    for (const Step& step : evaluator.document().pipeline.steps()) {
        const UsedParams& used = evaluator.run(step, evaluator.document().currentItem)->params;
        for (const Param& param : step.operation->params) {
            if (param.dimension != Dimension::None && mattersIn(param, used)) {
                const UsedParam& own = used.at(param.key);
                table.set({step.id + '.' + param.key, {}, std::get<double>(own.value), own.unit});
            } else if (used.at(param.key).value == ParamValue(true) &&
                       step.settings.contains(param.key)) {
                table.set(step.id + '.' + param.key, param.label);
            }
        }
    }
    return table;
}

} // namespace voxcaliper
