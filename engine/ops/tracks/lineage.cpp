#include "engine/ops/tracks/lineage.h"

namespace voxcaliper {

void Lineage::numberTracks() {
    std::vector<int> followers(sightings.size());
    for (const int earlier : forerunners) {
        if (earlier >= 0) {
            ++followers[earlier];
        }
    }
    for (int i = 0; i < std::ssize(sightings); ++i) {
        const int earlier = forerunners[i];
        if (earlier < 0 || followers[earlier] > 1) {
            tracks.push_back({earlier < 0 ? 0 : trackOf[earlier]});
        }
        trackOf.push_back(earlier < 0 || followers[earlier] > 1 ? static_cast<int>(tracks.size())
                                                                : trackOf[earlier]);
        tracks[trackOf.back() - 1].sightings.push_back(i);
    }
}

std::vector<Column> Lineage::columns() const {
    std::vector all{measuredColumn("time", "Time", "", {}),
                    measuredColumn("track", "Track", "", {}),
                    measuredColumn("parent", "Mother", "", {}),
                    measuredColumn("speed", "Speed", grid.unit + '/' + timeUnit, {}),
                    measuredColumn("elapsed", "Elapsed time", timeUnit, {})};
    for (std::size_t i = 0; i < sightings.size(); ++i) {
        const Sighting& own = sightings[i];
        const Sighting& before = sightings[forerunners[i] < 0 ? i : forerunners[i]];
        all[0].values.push_back(own.time);
        all[1].values.push_back(trackOf[i]);
        all[2].values.push_back(tracks[trackOf[i] - 1].parent);
        all[3].values.push_back(length(own.position - before.position) /
                                (times.at(own.time) - times.at(before.time)));
        all[4].values.push_back(times.at(own.time));
    }
    all.push_back(constantColumn("time_unit", timeUnit));
    return all;
}

Table Lineage::summary(const Column* onBorder) const {
    std::vector all{measuredColumn("track", "Track", "", {}),
                    measuredColumn("parent", "Mother", "", {}),
                    measuredColumn("first", "First time", "", {}),
                    measuredColumn("last", "Last time", "", {}),
                    measuredColumn("duration", "Duration", timeUnit, {}),
                    measuredColumn("length", "Length", grid.unit, {}),
                    measuredColumn("displacement", "Displacement", grid.unit, {}),
                    measuredColumn("speed", "Mean speed", grid.unit + '/' + timeUnit, {}),
                    measuredColumn("straightness", "Straightness", "", {})};
    for (double number = 1; const Track& track : tracks) {
        const Sighting& first = sightings[track.sightings.front()];
        const Sighting& last = sightings[track.sightings.back()];
        double way = 0;
        for (std::size_t i = 1; i < track.sightings.size(); ++i) {
            way += length(sightings[track.sightings[i]].position -
                          sightings[track.sightings[i - 1]].position);
        }
        const double duration = times.at(last.time) - times.at(first.time);
        const double apart = length(last.position - first.position);
        for (auto column = all.begin();
             const double value : {number++, 1.0 * track.parent, 1.0 * first.time, 1.0 * last.time,
                                   duration, way, apart, way / duration, apart / way}) {
            column++->values.push_back(value);
        }
    }
    all.push_back(constantColumn("unit", grid.unit));
    all.push_back(constantColumn("time_unit", timeUnit));
    std::vector<std::string> shown{"track", "speed", "length",       "duration",    "parent",
                                   "first", "last",  "displacement", "straightness"};
    if (onBorder != nullptr) {
        Column& cut = all.emplace_back(measuredColumn("on_border", "Times on border", "", {}));
        for (const Track& track : tracks) {
            cut.values.push_back(static_cast<double>(std::ranges::count_if(
                track.sightings, [&](int i) { return onBorder->numberAt(i) == 1; })));
        }
        shown.insert(shown.begin() + 2, cut.key);
    }
    Table table(tracks.size(), std::move(all));
    table.showOnly(std::move(shown));
    return table;
}

Shapes Lineage::tails(int now, int length) const {
    Shapes lines{.form = Shapes::Form::Polylines, .grid = grid, .looks = {{.colour = {1, 1, 0.6}}}};
    Shapes lost{.grid = grid, .looks = {{.colour = {1, 0.35, 0.3}, .isAid = true}}};
    for (const Track& track : tracks) {
        std::vector<Vec3> line;
        for (const int i : track.sightings) {
            if (sightings[i].time <= now && sightings[i].time > now - length) {
                if (line.empty() && forerunners[i] >= 0) {
                    line.push_back(grid.indexOf(sightings[forerunners[i]].position));
                }
                line.push_back(grid.indexOf(sightings[i].position));
            }
        }
        if (line.size() > 1) {
            lines.addPath({{line}});
        }
    }
    std::vector<bool> goesOn(sightings.size());
    for (const int earlier : forerunners) {
        if (earlier >= 0) {
            goesOn[earlier] = true;
        }
    }
    for (std::size_t i = 0; i < sightings.size(); ++i) {
        if (!goesOn[i] && sightings[i].time == now - 1) {
            lost.centres.push_back(grid.indexOf(sightings[i].position));
        }
    }
    lines.companions = {std::make_shared<const Shapes>(std::move(lost))};
    return lines;
}

Chart Lineage::curvesOf(const Column& column) const {
    Chart chart{.label = times.areEven() ? "Time" : "Time point",
                .unit = times.areEven() ? timeUnit : "",
                .step = times.areEven() ? times.meanInterval() : 1,
                .isLine = true,
                .heightUnit = column.unit,
                .heightLabel = column.label,
                .curveColumn = "track"};
    std::vector<std::vector<double>> byTime(times.all().size());
    for (double number = 1; const Track& track : tracks) {
        Chart::Curve& curve =
            chart.curves.emplace_back(number++, sightings[track.sightings.front()].time);
        for (const int i : track.sightings) {
            curve.heights.resize(sightings[i].time - curve.first, NAN);
            byTime[sightings[i].time].push_back(curve.heights.emplace_back(column.numberAt(i)));
        }
    }
    std::ranges::transform(byTime, std::back_inserter(chart.heights), meanOf);
    return chart;
}

} // namespace voxcaliper
