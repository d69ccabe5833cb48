#pragma once

#include "engine/data/value.h"
#include "engine/objects/linking.h"

namespace voxcaliper {

/// The objects of all time points, one time point after another, joined into tracks. A division
/// ends one track and begins two.
struct Lineage {
    struct Track {
        /// Its mother's number; 0 for none. Tracks count from 1.
        int parent = 0;
        std::vector<int> sightings;
    };

    std::vector<Sighting> sightings;
    std::vector<int> forerunners;
    std::vector<int> trackOf;
    std::vector<Track> tracks;
    /// Of each time point, in `timeUnit` in place of seconds.
    TimeStamps times;
    std::string timeUnit;
    Geometry grid;

    /// Fills `trackOf` and `tracks` from the forerunners.
    void numberTracks();

    /// The columns `time`, `track`, `parent`, `speed` and `elapsed`, with a row for each sighting.
    std::vector<Column> columns() const;
    /// A row for each track. `onBorder` has a row for each sighting, or is null.
    Table summary(const Column* onBorder) const;
    /// Each track's way through the last `length` time points up to `now`, and a cross where one
    /// has just ended.
    Shapes tails(int now, int length) const;
    /// A curve for each track and their mean, of a column with a row for each sighting.
    Chart curvesOf(const Column& column) const;
};

} // namespace voxcaliper
