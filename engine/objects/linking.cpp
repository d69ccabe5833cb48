#include "engine/objects/linking.h"

#include "engine/objects/matching.h"
#include "engine/objects/nearest.h"
#include "kernels/runtime/parallel.h"

namespace voxcaliper {

namespace linking {
namespace {

constexpr std::size_t mostCandidates = 8;
/// Daughters fly apart faster than cells crawl.
constexpr double daughtersReach = 1.5;

class Linker {
public:
    Linker(const std::vector<Sighting>& sightings, const LinkRules& rules)
        : all_(sightings), rules_(rules), forerunners_(sightings.size(), -1),
          followers_(sightings.size()), last_(sightings.empty() ? 0 : sightings.back().time) {
        for (const auto& [later, earlier] : rules.fixed) {
            join(earlier, later);
        }
    }

    std::vector<int> link(const Device& cpu) && {
        const int spans = std::min(rules_.gap + 1, last_);
        for (int span = 1; span <= spans; ++span) {
            matchAll(cpu.share((span - 1.0) / (spans + 1), span / (spans + 1.0)), span,
                     rules_.reach, 0, [](int, int) { return true; });
        }
        if (rules_.divides) {
            lasts_.assign(all_.size(), false);
            for (std::size_t i = 0; i < all_.size(); ++i) {
                lasts_[i] = !followers_[i].empty() || all_[i].time == last_;
            }
            matchAll(cpu.share(spans / (spans + 1.0), 1), 1, daughtersReach * rules_.reach, 1,
                     [this](int mother, int daughter) { return mayDivide(mother, daughter); });
        }
        return std::move(forerunners_);
    }

private:
    void join(int earlier, int later) {
        if (earlier >= 0) {
            forerunners_[later] = earlier;
            followers_[earlier].push_back(later);
        }
    }

    std::vector<int> at(int time, const auto& isWanted) const {
        std::vector<int> places;
        for (const Sighting& own : std::ranges::equal_range(all_, time, {}, &Sighting::time)) {
            if (const auto place = static_cast<int>(&own - all_.data()); isWanted(place)) {
                places.push_back(place);
            }
        }
        return places;
    }

    /// Both daughters must last, and be of a like size that adds up to about their mother's.
    bool mayDivide(int mother, int daughter) const {
        const int sister = followers_[mother].front();
        const auto [less, more] = std::minmax(all_[daughter].volume, all_[sister].volume);
        return all_[sister].time == all_[daughter].time && lasts_[daughter] && lasts_[sister] &&
               less >= 0.35 * more && less + more <= 1.7 * all_[mother].volume;
    }

    /// Links those with no forerunner to those, `span` earlier, that have so many followers. Each
    /// pair of time points is independent.
    void matchAll(const Device& cpu, int span, double reach, std::size_t followers,
                  const auto& isAllowed) {
        parallelFor(
            cpu, last_ + 1 - span, 1 + 512 * std::ssize(all_) / (last_ + 1),
            [&](Index begin, Index end) {
                for (auto time = static_cast<int>(begin); time < end; ++time) {
                    match(at(time, [&](int own) { return followers_[own].size() == followers; }),
                          at(time + span,
                             [&](int own) {
                                 return forerunners_[own] < 0 && !rules_.fixed.contains(own);
                             }),
                          reach, isAllowed);
                }
            });
    }

    void match(const std::vector<int>& ends, const std::vector<int>& starts, double reach,
               const auto& isAllowed) {
        std::vector<Vec3> positions(ends.size());
        std::ranges::transform(ends, positions.begin(),
                               [&](int own) { return all_[own].position; });
        const PointTree tree(positions);
        std::vector<std::vector<Candidate>> rows(starts.size());
        for (std::size_t row = 0; row < rows.size(); ++row) {
            const Sighting& own = all_[starts[row]];
            for (const auto& [square, place] :
                 tree.nearestTo(own.position, mostCandidates, reach)) {
                if (isAllowed(ends[place], starts[row])) {
                    rows[row].push_back(
                        {static_cast<int>(place),
                         std::min(square + std::pow(own.diameter - all_[ends[place]].diameter, 2),
                                  reach * reach)});
                }
            }
        }
        const std::vector<int> chosen =
            cheapestMatching(rows, static_cast<int>(ends.size()), 1.05 * reach * reach);
        for (std::size_t row = 0; row < rows.size(); ++row) {
            join(chosen[row] < 0 ? -1 : ends[chosen[row]], starts[row]);
        }
    }

    const std::vector<Sighting>& all_;
    const LinkRules& rules_;
    std::vector<int> forerunners_;
    std::vector<std::vector<int>> followers_;
    std::vector<bool> lasts_;
    int last_;
};

} // namespace
} // namespace linking

std::vector<int> forerunnersOf(const std::vector<Sighting>& sightings, const LinkRules& rules,
                               const Device& cpu) {
    return linking::Linker(sightings, rules).link(cpu);
}

} // namespace voxcaliper
