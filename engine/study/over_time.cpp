#include "engine/study/over_time.h"

#include "kernels/runtime/error.h"

namespace voxcaliper {

Table tableOverTime(Evaluator& evaluator, const std::function<Table(Evaluator&)>& make) {
    Table all({"time", "status"});
    int failures = 0;
    evaluator.forEachTime(evaluator.document().currentItem,
                          [&](Evaluator& one, int time, int count) {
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
                          });
    if (const TimeStamps stamps = evaluator.timesOf(evaluator.document().currentItem).stamps;
        stamps.areKnown()) {
        std::vector<double> seconds = all.find("time")->values;
        std::ranges::for_each(seconds,
                              [&](double& own) { own = stamps.at(static_cast<int>(own)); });
        all.add(measuredColumn("seconds", "Seconds", "s", std::move(seconds)));
    }
    return all;
}

io::Frames framesOverTime(Evaluator& evaluator, const std::function<Image(Evaluator&)>& make) {
    const Evaluator::Times times = evaluator.timesOf(evaluator.document().currentItem);
    return {times.count,
            [times, make](int time) {
                Evaluator then = times.at(time);
                return make(then);
            },
            times.stamps};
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
