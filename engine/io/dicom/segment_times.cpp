#include "engine/io/dicom/drawn.h"

#include <set>

namespace voxcaliper::io {

namespace {

using SegmentFrame = SegmentFrames::Frame;

Error needsItsImages(const std::string& cause) {
    return Error{cause + "; put it in one folder with the images that it was drawn on."};
}

/// Gives each frame the time point, slice and position of the one that it was drawn on. False where
/// any of those is not in the image's series.
bool followSources(SegmentFrames& all, const DicomSeries& image) {
    const DicomHeader& header = image.first->header;
    std::vector<Slices> positions;
    if (header.frames.size() == 1 && !image.slices.front().frame().isPlaced) {
        for (const DicomSlice& slice : planStack(image, 0, {}).slices) {
            positions.push_back({slice});
        }
    } else {
        positions = byPosition(image.slices);
    }
    std::map<std::pair<std::string, int>, SegmentFrame> sources;
    for (Index z = 0; z < std::ssize(positions); ++z) {
        for (int time = 0; time < std::ssize(positions[z]); ++time) {
            const DicomSlice& slice = positions[z][time];
            sources[{slice.file->header.instanceUid, slice.index}] = {{}, slice, z, time};
        }
    }
    std::vector<SegmentFrame> found;
    for (const SegmentFrame& frame : all.frames) {
        const DicomFrame& own = frame.slice.frame();
        const auto source = sources.find({own.sourceUid, std::max(0, own.sourceFrame - 1)});
        if (source == sources.end() || (own.sourceFrame == 0 && header.frames.size() > 1)) {
            return false;
        }
        found.push_back(source->second);
        found.back().slice = frame.slice;
        if (own.isPlaced || !found.back().placed.frame().isPlaced) {
            found.back().placed = frame.slice;
        }
    }
    all = {found, static_cast<int>(positions.front().size())};
    return true;
}

/// Frames with no position follow the frames of their image, which are slices or time points.
void followFrameNumbers(SegmentFrames& all, const std::optional<Geometry>& reference) {
    std::set<std::string> images;
    std::map<int, int> seen;
    std::set<int> times;
    const bool isVolume =
        reference ? reference->isVolume() : all.frames.front().slice.file->header.sliceStep != 0;
    for (SegmentFrame& frame : all.frames) {
        const DicomFrame& own = frame.slice.frame();
        images.insert(own.sourceUid);
        const int number = own.sourceFrame > 0 ? own.sourceFrame - 1 : seen[own.segment]++;
        frame.layer = isVolume ? number : 0;
        frame.time = isVolume ? 0 : number;
        times.insert(frame.time);
    }
    if (images.size() > 1 || (isVolume && reference && reference->isAnatomical)) {
        throw needsItsImages(
            "Its frames give no positions, and only name the images that they belong to");
    }
    all.timepoints = *times.rbegin() + 1;
    if (!reference && times.size() == 1) {
        std::ranges::for_each(all.frames, [](SegmentFrame& frame) { frame.time = 0; });
        all.timepoints = 1;
    }
}

/// For each segment and position, its frames in the order of time, without mere copies.
std::vector<std::vector<SegmentFrame*>> repeatsAmong(std::vector<SegmentFrame>& frames) {
    using Moment = std::tuple<int, FrameOrder, std::string>;
    std::map<std::pair<int, Vec3>, std::multimap<Moment, SegmentFrame*>> byPlace;
    for (SegmentFrame& frame : frames) {
        const DicomFrame& own = frame.slice.frame();
        Vec3 place = own.position * (1 / positionRounding);
        std::ranges::for_each(place, [](double& part) { part = std::round(part); });
        byPlace[{own.segment, place}].emplace(Moment{own.sourceFrame, own.order, own.sourceUid},
                                              &frame);
    }
    std::vector<std::vector<SegmentFrame*>> repeats;
    for (const auto& [place, moments] : byPlace) {
        std::vector<SegmentFrame*>& own = repeats.emplace_back();
        for (auto moment = moments.begin(); moment != moments.end();
             moment = moments.upper_bound(moment->first)) {
            own.push_back(moment->second);
        }
    }
    return repeats;
}

/// False unless some segment is drawn at several temporal positions. One that is drawn once holds
/// for the whole series.
bool followTemporalPositions(SegmentFrames& all) {
    const auto timeOf = [](const SegmentFrame& frame) {
        const double position = frame.slice.frame().order.temporalPosition;
        return static_cast<int>(std::clamp<double>(position, 1, maxAxisLength)) - 1;
    };
    std::map<int, int> firstTimes;
    if (std::ranges::all_of(all.frames, [&](const SegmentFrame& frame) {
            return firstTimes.try_emplace(frame.slice.frame().segment, timeOf(frame))
                       .first->second == timeOf(frame);
        })) {
        return false;
    }
    for (SegmentFrame& frame : all.frames) {
        frame.time = timeOf(frame);
        all.timepoints = std::max(all.timepoints, frame.time + 1);
    }
    return true;
}

void followRepeats(SegmentFrames& all, const Underlay& underlay) {
    const std::vector<std::vector<SegmentFrame*>> repeats = repeatsAmong(all.frames);
    const auto [fewest, most] = std::ranges::minmax(repeats, {}, &std::vector<SegmentFrame*>::size);
    if (most.size() == 1 || (underlay.series && followSources(all, *underlay.series))) {
        return;
    }
    const DicomFrame& first = all.frames.front().slice.frame();
    if (std::ranges::all_of(all.frames, [&](const SegmentFrame& frame) {
            const DicomFrame& own = frame.slice.frame();
            return own.position == first.position && own.sourceUid == first.sourceUid &&
                   own.sourceFrame > 0;
        })) { // A cine of one slice.
        for (SegmentFrame& frame : all.frames) {
            frame.time = frame.slice.frame().sourceFrame - 1;
            all.timepoints = std::max(all.timepoints, frame.time + 1);
        }
        return;
    }
    if (fewest.size() != most.size()) {
        throw needsItsImages("It draws a segment on some slices several times, and does not say at "
                             "which time points");
    }
    all.timepoints = static_cast<int>(most.size());
    for (const std::vector<SegmentFrame*>& own : repeats) {
        for (int time = 0; time < all.timepoints; ++time) {
            own[time]->time = time;
        }
    }
}

} // namespace

SegmentFrames arrangeFrames(const DicomSeries& segmentation, const Underlay& underlay) {
    SegmentFrames all;
    for (const DicomSlice& slice : segmentation.slices) {
        all.frames.push_back({slice, slice});
    }
    if (segmentation.first->header.isTiled()) {
        return all;
    }
    if (segmentation.slices.front().frame().isPlaced) {
        if (!followTemporalPositions(all)) {
            followRepeats(all, underlay);
        }
    } else if (underlay.series == nullptr || !followSources(all, *underlay.series)) {
        followFrameNumbers(all, underlay.grid);
    }
    return all;
}

} // namespace voxcaliper::io
