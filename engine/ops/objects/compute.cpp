#include "engine/data/text.h"
#include "engine/objects/formula.h"
#include "engine/ops/objects/object_steps.h"
#include "kernels/runtime/error.h"

#include "engine/objects/gate.h"
#include <fmt/format.h>

namespace voxcaliper {

namespace compute {
namespace {

const Param expression{.key = "expression",
                       .label = "Expression",
                       .kind = ParamKind::Text,
                       .help = "For example, major_axis / minor_axis. The arrow lists the columns.",
                       .initial = ""};
const Param name{.key = "name",
                 .label = "Name",
                 .kind = ParamKind::Text,
                 .help = "The heading of the new column.",
                 .initial = "computed"};

const Column& columnCalled(const Table& table, const std::string& called) {
    const auto isSame = [&](const std::string& own) {
        return std::ranges::equal(own, called, [](unsigned char a, unsigned char b) {
            return std::tolower(a) == std::tolower(b);
        });
    };
    const auto labelled = std::ranges::find_if(
        table.columns(), [&](const Column& own) { return isSame(own.key) || isSame(own.label); });
    const Column* column = table.find(called) != nullptr       ? table.find(called)
                           : labelled != table.columns().end() ? &*labelled
                                                               : nullptr;
    if (column == nullptr || !column->texts.empty()) {
        throw Error(fmt::format("There is no column of numbers \"{}\"; the columns are: {}.",
                                called, listed(table.columns(), &Column::key)));
    }
    return *column;
}

Values run(Context& context) {
    Shapes objects = *context.shapes("objects");
    Table& table = objects.table;
    for (const Column* column : table.shown()) {
        const bool isPlain = std::ranges::all_of(
            column->key, [](unsigned char own) { return std::isalnum(own) != 0 || own == '_'; });
        if (column->texts.empty()) {
            context.params.at(expression.key)
                .suggestion.segments.emplace_back(column->label,
                                                  isPlain ? column->key : '[' + column->key + ']');
        }
    }
    if (context.choice(expression).empty()) {
        context.notices.emplace_back("Type an expression to get a new column.");
        return withMap(context, std::move(objects), {});
    }
    const std::string& heading = context.choice(name);
    if (heading.empty() || table.find(heading) != nullptr) {
        throw Error(
            fmt::format("The new column needs a name of its own, and not \"{}\".", heading));
    }
    std::vector<std::vector<double>> variables;
    const kernels::Program program =
        compileFormula(context.choice(expression), [&](const std::string& called) {
            const Column& column = columnCalled(table, called);
            variables.push_back(numbersOf(table, column));
            return static_cast<int>(variables.size() - 1);
        });
    table.add(
        measuredColumn(heading, heading, "", kernels::evaluate(program, variables, table.rows())));
    Numbers numbers{meanNumberOf(*table.find(heading), NamedNumber::Answer)};
    return withMap(context, std::move(objects), std::move(numbers));
}

} // namespace
} // namespace compute

Operation computeOperation() {
    return {.id = "compute",
            .label = "Compute a column",
            .help = "Adds a column that is worked out from the others, such as a ratio.",
            .inputs = {objectsPort()},
            .outputs = objectOutputs("With the new column"),
            .params = {compute::expression, compute::name, colourParam()},
            .run = compute::run};
}

} // namespace voxcaliper
