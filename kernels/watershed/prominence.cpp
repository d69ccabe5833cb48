#include "kernels/watershed/saddles.h"

#include <numeric>

namespace voxcaliper::kernels {

// As the water sinks, each saddle that joins two islands ends the lower one's peak.
std::vector<Basin> watershed::rankPeaks(const std::vector<float>& peaks,
                                        const std::vector<Saddle>& saddles) {
    std::vector<Basin> basins(peaks.size(), {std::numeric_limits<float>::infinity(), 0});
    std::vector<Label> higher(peaks.size());
    std::iota(higher.begin(), higher.end(), 0);
    const auto summitOf = [&](Label basin) {
        while (higher[basin] != basin) {
            basin = higher[basin] = higher[higher[basin]];
        }
        return basin;
    };
    for (const auto& [height, first, second] : saddles) {
        const Label a = summitOf(first);
        const Label b = summitOf(second);
        if (a != b) {
            const bool firstEnds = peaks[a] != peaks[b] ? peaks[a] < peaks[b] : a > b;
            const Label ended = firstEnds ? a : b;
            higher[ended] = firstEnds ? b : a;
            basins[ended] = {peaks[ended] - height, firstEnds ? second : first};
        }
    }
    return basins;
}

std::vector<Label> floodBasins(std::span<const Basin> basins, double prominence) {
    std::vector<Label> objects(basins.size());
    for (Label basin = 1, count = 0; basin < basins.size(); ++basin) {
        const float own = basins[basin].prominence;
        objects[basin] = own > 0 && own >= prominence ? ++count : 0;
    }
    for (Label basin = 1; basin < basins.size(); ++basin) {
        Label known = basin;
        while (objects[known] == 0) {
            known = basins[known].spill;
        }
        for (Label on = basin; on != known; on = basins[on].spill) {
            objects[on] = objects[known];
        }
    }
    return objects;
}

} // namespace voxcaliper::kernels
