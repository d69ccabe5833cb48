#include "engine/objects/gate.h"

#include "engine/objects/number_list.h"
#include "kernels/runtime/error.h"

#include <fmt/format.h>

namespace voxcaliper {

namespace {

bool isInLasso(const std::vector<Vec3>& lasso, double x, double y) {
    bool isInside = false;
    for (std::size_t to = 0, from = lasso.size() - 1; to < lasso.size(); from = to++) {
        const Vec3& a = lasso[from];
        const Vec3& b = lasso[to];
        if ((a[1] > y) != (b[1] > y) && x < a[0] + (b[0] - a[0]) * (y - a[1]) / (b[1] - a[1])) {
            isInside = !isInside;
        }
    }
    return isInside;
}

} // namespace

std::vector<bool> Gate::rowsIn(const Table& table) const {
    const Column& across = *table.find(column);
    const Column* upwards = table.find(other);
    // A bound that was read off a file, or added up from voxels, is rounded.
    const double low = range.low - 1e-11 * std::abs(range.low);
    const double high = range.high + 1e-11 * std::abs(range.high);
    std::vector<bool> inside(table.rows());
    for (std::size_t row = 0; row < inside.size(); ++row) {
        const double value = across.numberAt(row);
        inside[row] = isLasso() ? isInLasso(lasso, value, upwards->numberAt(row))
                                : value >= low && value <= high;
    }
    return inside;
}

std::vector<double> numbersOf(const Table& table, const Column& column) {
    std::vector<double> numbers(table.rows());
    for (std::size_t row = 0; row < numbers.size(); ++row) {
        numbers[row] = column.numberAt(row);
    }
    return numbers;
}

std::string textOfLasso(const std::vector<Vec3>& lasso) {
    std::string text;
    for (const Vec3& corner : lasso) {
        text += fmt::format("{}{:.7g} {:.7g}", text.empty() ? "" : "; ", corner[0], corner[1]);
    }
    return text;
}

std::vector<Vec3> lassoIn(std::string_view text) {
    const std::vector<double> numbers = numbersIn(text, "The lasso");
    if (numbers.size() % 2 != 0) {
        throw Error("The lasso needs two numbers for each corner.");
    }
    std::vector<Vec3> lasso(numbers.size() / 2);
    for (std::size_t i = 0; i < lasso.size(); ++i) {
        lasso[i] = {numbers[2 * i], numbers[2 * i + 1], 0};
    }
    return lasso;
}

} // namespace voxcaliper
