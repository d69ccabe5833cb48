#include "engine/over_time.h"

#include "kernels/runtime/error.h"

#include <fmt/format.h>

namespace voxcaliper {

Table tableOverTime(Evaluator& evaluator, const std::function<Table(Evaluator&)>& make) {
    Document document = evaluator.document();
    std::vector<Ref> changing;
    int count = 1;
    for (const Source& source : document.item().sources) {
        const int own = evaluator.allChannels(source.role, document.currentItem).timepoints;
        if (own > 1 && count > 1 && own != count) {
            throw Error(fmt::format("\"{}\" has {} time points, and another source has {}.",
                                    source.name(), own, count));
        }
        if (own > 1) {
            changing.push_back(source.role);
            count = own;
        }
    }
    Table all({"time"});
    for (int time = 0; time < count; ++time) {
        document.changeItem([&](Item& item) {
            for (const Ref& role : changing) {
                item.source(role).options.time = time;
            }
        });
        Evaluator one = evaluator.over(document, 1.0 * time / count, (time + 1.0) / count);
        try {
            all.append(make(one), "time", 1.0 * time);
        } catch (const CardFailure&) {
            throw;
        } catch (const Error& error) {
            throw Error(fmt::format("At time point {}: {}", time, error.what()));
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
    return table;
}

} // namespace voxcaliper
