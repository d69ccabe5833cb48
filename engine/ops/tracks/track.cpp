#include "engine/data/grids.h"
#include "engine/ops/objects/object_steps.h"
#include "engine/ops/tracks/lineage.h"
#include "kernels/runtime/error.h"

#include <fmt/format.h>

#include <set>

namespace voxcaliper {

namespace track {
namespace {

constexpr int longestGap = 20;

Suggestion aboutAnObject(const Context& context) {
    std::vector<double> diameters;
    for (const ShapesPtr& shapes : *context.series) {
        for (std::size_t row = 0; row < shapes->size(); ++row) {
            diameters.push_back(shapes->diameterOf(row));
        }
    }
    const Geometry& grid = context.shapes("objects")->grid;
    const auto middle = diameters.begin() + std::ssize(diameters) / 2;
    std::ranges::nth_element(diameters, middle);
    const double voxels =
        std::max(diameters.empty() ? 0 : 1.5 * *middle / grid.finestSpacing(), 8.0);
    return lengthInVoxels(grid, std::round(voxels), 4 * std::round(voxels));
}

Param wholeParam(const char* key, const char* label, const char* help, double value, double most,
                 double limit) {
    return {.key = key,
            .label = label,
            .help = help,
            .suggest = [=](const Context&) { return Suggestion{value, {0, most}, 1}; },
            .limits = {0, limit}};
}

const Param reach{.key = "distance",
                  .label = "Furthest move",
                  .dimension = Dimension::Length,
                  .help = "Raise it if tracks break off, and lower it if they jump to a neighbour.",
                  .suggest = aboutAnObject,
                  .limits = {0, 1e12}};
const Param gap =
    wholeParam("gap", "Longest gap", "An object may be missed at so many time points in a row.", 2,
               10, longestGap);
const Param divisions{.key = "divisions",
                      .label = "Objects divide",
                      .kind = ParamKind::Flag,
                      .help = "Clear this for particles.",
                      .initial = true};
const Param timeUnit{.key = "time-unit",
                     .label = "Time in",
                     .kind = ParamKind::Choice,
                     .help = "The unit of time for speeds and durations.",
                     .initial = "frame",
                     .choices = {"frame", "s", "min", "h"},
                     .choiceLabels = {"frames", "seconds", "minutes", "hours"},
                     .suggestChoice =
                         [](const Context& context) {
                             return ParamValue(context.timeStamps.areKnown() ? "s" : "frame");
                         },
                     .resets = {"interval"}};

double secondsInUnit(const Context& context) {
    return context.choice(timeUnit) == "h" ? 3600 : context.choice(timeUnit) == "min" ? 60 : 1;
}

Suggestion intervalOfFile(const Context& context) {
    if (!context.timeStamps.areKnown()) {
        return {1, {0.5, 60}, 0.5};
    }
    const double mean = context.timeStamps.meanInterval() / secondsInUnit(context);
    return {mean, {mean / 10, 4 * mean}, std::pow(10, std::floor(std::log10(mean)) - 2)};
}

const Param interval{
    .key = "interval",
    .label = "Time between frames",
    .help = "The time between frames comes from the file. Type it if the file has none.",
    .suggest = intervalOfFile,
    .limits = {1e-12, 1e12},
    .onlyWith = {"time-unit", {"s", "min", "h"}},
    .isOfOneImage = true};
const Param plotted =
    columnParam("column", "Plot", "The plot has a curve of this for each track, and their mean.");
const Param tail = wholeParam("tail", "Tails",
                              "Each object's way is drawn over so many time points.", 10, 100, 1e6);

/// In the chosen unit. A typed interval overrules the file.
TimeStamps timesIn(Context& context) {
    const auto count = static_cast<int>(context.series->size());
    const TimeStamps& stamps = context.timeStamps;
    if (context.choice(timeUnit) == "frame") {
        return TimeStamps::every(1, count);
    }
    context.params.at(interval.key).unit = context.choice(timeUnit);
    if (!context.params.at(interval.key).isAutomatic) {
        return TimeStamps::every(context.number(interval), count);
    }
    if (!stamps.areKnown()) {
        context.notices.push_back(fmt::format("The file gives no time between frames, so speeds "
                                              "assume 1 {}. Type the true one (--interval).",
                                              context.choice(timeUnit)));
        return TimeStamps::every(1, count);
    }
    if (!stamps.areEven()) {
        context.notices.emplace_back(
            "The time points are unevenly spaced, so speeds use the time at which each was taken.");
    }
    return stamps.inUnitsOf(secondsInUnit(context));
}

std::vector<Sighting> sightingsOf(const std::vector<ShapesPtr>& series) {
    std::vector<Sighting> all;
    for (int time = 0; const ShapesPtr& shapes : series) {
        const Column* volumes = shapes->table.find("volume");
        for (std::size_t row = 0; row < shapes->size(); ++row) {
            all.push_back({time, shapes->grid.positionOf(shapes->centres[row]),
                           shapes->diameterOf(row),
                           volumes != nullptr ? volumes->numberAt(row) : 0});
        }
        ++time;
    }
    return all;
}

/// The sighting of this time point that a place is on or beside; -1 for none.
int sightingAt(const Lineage& lineage, const Vec3& position, int time) {
    const auto then = std::ranges::equal_range(lineage.sightings, time, {}, &Sighting::time);
    const auto nearest = cheapest(then.size(), [&](std::size_t i) {
        const Sighting& own = then.begin()[static_cast<Index>(i)];
        const double apart = length(own.position - position);
        return apart <= std::max(0.75 * own.diameter, 3 * lineage.grid.coarsestSpacing())
                   ? std::optional(apart)
                   : std::nullopt;
    });
    return nearest ? static_cast<int>(then.begin() - lineage.sightings.begin()) +
                         static_cast<int>(*nearest)
                   : -1;
}

/// A later correction of an object overrules an earlier one.
std::map<int, int> correctionsIn(Context& context, const Lineage& lineage) {
    const HandWork& hand = context.handWork("links");
    const auto positionOf = [&](const Vec3& voxel) {
        return lineage.grid.positionOf(carriedOver(voxel, hand.grid, lineage.grid));
    };
    std::map<int, int> fixed;
    int missed = 0;
    for (const Edit& edit : hand.edits) {
        // On the command line, an edit's lone number is its time point.
        const int time = edit.time.value_or(static_cast<int>(edit.radius));
        const int later =
            edit.points.empty() ? -1 : sightingAt(lineage, positionOf(edit.points.back()), time);
        int earlier = -1;
        for (int back = 1;
             back <= longestGap + 1 && edit.action == "link" && later >= 0 && earlier < 0; ++back) {
            earlier = sightingAt(lineage, positionOf(edit.points.front()), time - back);
        }
        if (later >= 0 && (earlier >= 0 || edit.action != "link")) {
            fixed[later] = earlier;
        } else {
            ++missed;
        }
    }
    if (missed > 0) {
        context.notices.push_back(fmt::format(
            "Corrections of links that find no object, and are not applied: {}.", missed));
    }
    return fixed;
}

/// `time`, the objects' label, `track` and `parent` come first.
Table tableOf(const Lineage& lineage, const std::vector<ShapesPtr>& series) {
    std::vector<const Table*> tables(series.size());
    std::ranges::transform(series, tables.begin(),
                           [](const ShapesPtr& own) { return &own->table; });
    const Table objects = stacked(tables);
    std::vector<Column> columns = lineage.columns();
    std::vector<std::string> shown{"time", "track", "speed"};
    for (const Column& column : objects.columns()) {
        if (std::ranges::count(columns, column.key, &Column::key) == 0) {
            columns.insert(
                &column == objects.columns().data() ? columns.begin() + 1 : columns.end(), column);
        }
    }
    for (const Column* column : objects.shown() | std::views::drop(1)) {
        if (std::ranges::count(shown, column->key) == 0) {
            shown.push_back(column->key);
        }
    }
    Table all(objects.rows(), std::move(columns));
    all.showOnly(std::move(shown));
    return all;
}

/// Those of the time point on show, which are numbered and coloured by their tracks.
Values objectsNow(const Context& context, const Lineage& lineage, const Table& all) {
    Shapes objects = *context.shapes("objects");
    const auto first = static_cast<int>(
        std::ranges::lower_bound(lineage.sightings, context.time, {}, &Sighting::time) -
        lineage.sightings.begin());
    const auto places = std::views::iota(first, first + static_cast<int>(objects.size()));
    const Table now = all.subset({places.begin(), places.end()});
    std::vector<Column> columns = now.columns();
    std::ranges::stable_partition(columns,
                                  [](const Column& column) { return column.key == "track"; });
    std::vector<std::string> shown;
    std::ranges::transform(now.shown(), std::back_inserter(shown), &Column::key);
    std::erase(shown, "time");
    shown.insert(shown.begin() + 1, "parent");
    objects.table = {objects.size(), std::move(columns)};
    objects.table.showOnly(std::move(shown));
    objects.segmentation = nullptr;
    Value map;
    if (objects.labels) {
        map = relabelled(context, {lineage.trackOf.begin() + first,
                                   lineage.trackOf.begin() + first + std::ssize(objects.centres)});
        objects.labels = std::get<Image>(map).channels.front();
    }
    return {std::make_shared<const Shapes>(std::move(objects)), map};
}

Values run(Context& context) {
    const std::vector<ShapesPtr>& series = *context.series;
    if (series.size() < 2) {
        throw Error("The image has only one time point, so there is nothing to follow. Open a time "
                    "lapse, or a folder of files whose names count the time, such as t01.tif.");
    }
    Lineage lineage{.sightings = sightingsOf(series),
                    .times = timesIn(context),
                    .timeUnit = context.choice(timeUnit),
                    .grid = context.shapes("objects")->grid};
    lineage.forerunners =
        forerunnersOf(lineage.sightings,
                      {context.number(reach), static_cast<int>(context.number(gap)),
                       context.flag(divisions), correctionsIn(context, lineage)},
                      context.device.cpu());
    lineage.numberTracks();
    const auto all = std::make_shared<const Table>(tableOf(lineage, series));
    const Values now = objectsNow(context, lineage, *all);
    std::set<int> mothers;
    for (const Lineage::Track& own : lineage.tracks) {
        mothers.insert(own.parent);
    }
    const Column& speeds = *all->find("speed");
    return {
        all,
        now[0],
        now[1],
        std::make_shared<const Table>(lineage.summary(all->find("on_border"))),
        std::make_shared<const Shapes>(
            lineage.tails(context.time, static_cast<int>(context.number(tail)))),
        lineage.curvesOf(offerColumns(context, plotted, *all, {"speed"})),
        Numbers{{"tracks", "Tracks", static_cast<double>(lineage.tracks.size()), "",
                 NamedNumber::Answer},
                {"divisions", "Divisions", static_cast<double>(mothers.size() - mothers.count(0))},
                {"mean_speed", "Mean speed of all moves", meanOf(speeds.values), speeds.unit}}};
}

} // namespace
} // namespace track

Operation trackOperation() {
    using namespace track;
    Port objects = objectsPort();
    objects.isOverTime = true;
    return {.id = "track",
            .label = "Track objects",
            .help = "Follows the objects through a time lapse, across gaps and divisions, and "
                    "measures their speeds.",
            .inputs = {objects},
            .attached = {{.key = "links",
                          .label = "Corrections",
                          .kind = Kind::HandWork,
                          .isOverTime = true}},
            .outputs =
                {{"rows", "Objects at all times", Kind::Table},
                 {"objects", "Objects at this time", Kind::Shapes},
                 {.key = "map", .label = "Tracked objects", .kind = Kind::Labels, .isAside = true},
                 {"tracks", "Tracks", Kind::Table},
                 {.key = "tails", .label = "Tails", .kind = Kind::Shapes, .isAside = true},
                 {"curves", "Curves", Kind::Chart},
                 {"numbers", "Numbers", Kind::NumberList}},
            .params = {reach, gap, divisions, timeUnit, interval, plotted, tail},
            .tools = {{.id = "link",
                       .gesture = "pair",
                       .label = "Link",
                       .port = "links",
                       .help = "Go to the later time point. Drag from where the object was before "
                               "to where it is now. Two links from one place make a division."},
                      {.id = "unlink",
                       .gesture = "click",
                       .label = "Unlink",
                       .port = "links",
                       .help = "Click an object to begin a new track with it.",
                       .aim = ToolSpec::Aim::EachOnAnObject}},
            .run = run};
}

} // namespace voxcaliper
