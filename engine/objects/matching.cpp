#include "engine/objects/matching.h"

#include "kernels/runtime/value_range.h"

#include <queue>
#include <utility>

namespace voxcaliper {

namespace assignment {
namespace {

/// Shortest augmenting paths (Jonker and Volgenant, 1987). Each row has a column of its own for its
/// miss.
class Matcher {
public:
    Matcher(const std::vector<std::vector<Candidate>>& rows, int columns, double miss)
        : rows_(rows), firstMiss_(columns), miss_(miss), columns_(columns + rows.size()),
          taken_(rows.size(), {-1, 0}) {}

    void add(int row) {
        offer(row, 0);
        std::vector<int> settled;
        while (settled.empty() || columns_[settled.back()].owner >= 0) {
            const auto [distance, place] = waiting_.top();
            waiting_.pop();
            if (Column& column = columns_[place]; !std::exchange(column.isSettled, true)) {
                settled.push_back(place);
                if (column.owner >= 0) {
                    offer(column.owner, distance - (taken_[column.owner].cost - column.price));
                }
            }
        }
        const double last = columns_[settled.back()].distance;
        for (const int place : settled) {
            columns_[place].price += columns_[place].distance - last;
        }
        for (int place = settled.back(); place >= 0;) {
            Column& column = columns_[place];
            column.owner = column.via;
            place = std::exchange(taken_[column.via], {place, column.costVia}).column;
        }
        for (const int place : std::exchange(seen_, {})) {
            columns_[place].distance = infinity;
            columns_[place].isSettled = false;
        }
        waiting_ = {};
    }

    int columnOf(int row) const {
        return taken_[row].column < firstMiss_ ? taken_[row].column : -1;
    }

private:
    struct Column {
        double price = 0;
        int owner = -1;
        double distance = infinity;
        bool isSettled = false;
        int via = -1;
        double costVia = 0;
    };

    void offer(int row, double base) {
        const auto reach = [&](const Candidate& own) {
            Column& column = columns_[own.column];
            if (const double distance = base + own.cost - column.price;
                !column.isSettled && distance < column.distance) {
                column = {column.price, column.owner, distance, false, row, own.cost};
                seen_.push_back(own.column);
                waiting_.emplace(distance, own.column);
            }
        };
        std::ranges::for_each(rows_[row], reach);
        reach({firstMiss_ + row, miss_});
    }

    const std::vector<std::vector<Candidate>>& rows_;
    int firstMiss_;
    double miss_;
    std::vector<Column> columns_;
    std::vector<Candidate> taken_;
    std::vector<int> seen_;
    std::priority_queue<std::pair<double, int>, std::vector<std::pair<double, int>>, std::greater<>>
        waiting_;
};

} // namespace
} // namespace assignment

std::vector<int> cheapestMatching(const std::vector<std::vector<Candidate>>& rows, int columns,
                                  double miss) {
    assignment::Matcher matcher(rows, columns, miss);
    std::vector<int> chosen(rows.size());
    for (int row = 0; row < std::ssize(rows); ++row) {
        matcher.add(row);
    }
    for (int row = 0; row < std::ssize(rows); ++row) {
        chosen[row] = matcher.columnOf(row);
    }
    return chosen;
}

} // namespace voxcaliper
