#include "engine/io/instruments/binary_file.h"
#include "engine/io/instruments/nd2_items.h"
#include "engine/io/instruments/scenes.h"
#include "kernels/runtime/parallel.h"

#include <fmt/format.h>

#include <utility>

// Nikon ND2: named chunks, of which one holds each frame with its channels interleaved. Nested
// loops over time, position and slice give the frames their order.
namespace voxcaliper::io {

namespace nd2 {
namespace {

constexpr std::string_view chunkMark = "\xda\xce\xbe\x0a";
constexpr std::string_view mapEnd = "ND2 CHUNK MAP SIGNATURE 0000001!";

class Chunks {
public:
    explicit Chunks(const std::filesystem::path& path) : file_(path) {
        const std::string start = file_.bytesAt(0, 56);
        if (start.substr(4, 4) == "jP  " || start.substr(48, 4) == "Ver2") {
            throw unsupported("ND2 of version 1 or 2, from NIS-Elements before 4");
        }
        const std::string end = file_.bytesAt(file_.size() - 40, 40);
        if (!start.starts_with(chunkMark) || !end.starts_with(mapEnd)) {
            throw damagedData();
        }
        const auto [offset, bytes] = dataOf(valueIn<Index>(end, 32));
        const std::string map = file_.metadataAt(offset, bytes);
        for (ByteCursor cursor{map}; !cursor.rest.starts_with(mapEnd);) {
            const std::string name(cursor.take(static_cast<Index>(cursor.rest.find('!') + 1)));
            positions_[name] = valueIn<Index>(cursor.take(16), 0);
        }
    }

    Index fileBytes() const { return file_.size(); }

    /// These are empty where there is no such chunk.
    std::string bytesOf(const std::string& name) const {
        if (!positions_.contains(name)) {
            return {};
        }
        const auto [offset, bytes] = dataOf(positions_.at(name));
        return file_.metadataAt(offset, bytes);
    }
    Item items(const std::string& name) const {
        return positions_.contains(name) ? parseItems(bytesOf(name)) : Item();
    }

    /// Without its time stamp.
    std::string frame(Index number) const {
        const auto found = positions_.find(fmt::format("ImageDataSeq|{}!", number));
        if (found == positions_.end()) {
            throw damagedData();
        }
        const auto [offset, bytes] = dataOf(found->second);
        return file_.bytesAt(offset + 8, bytes - 8);
    }

private:
    std::pair<Index, Index> dataOf(Index position) const {
        const std::string header = file_.bytesAt(position, 16);
        const std::pair data{position + 16 + valueIn<std::uint32_t>(header, 4),
                             valueIn<Index>(header, 8)};
        file_.require(data.first, header.starts_with(chunkMark) ? data.second : -1);
        return data;
    }

    BinaryFile file_;
    std::map<std::string, Index> positions_;
};

enum Axis { Time, Position, Slice };

struct Loops {
    std::array<Index, 3> counts{1, 1, 1};
    /// The outermost first.
    std::vector<Axis> order;
    double sliceSpacing = 0;
    std::vector<std::string> positionNames;

    Index frames() const { return counts[Time] * counts[Position] * counts[Slice]; }
    Index frameAt(const std::array<Index, 3>& place) const {
        Index frame = 0;
        for (const Axis axis : order) {
            frame = frame * counts[axis] + place[axis];
        }
        return frame;
    }

    void add(Axis axis, Index count) {
        if (count > maxAxisLength) {
            throw damagedHeader();
        }
        if (count > 1 && counts[axis] > 1) {
            throw unsupported("an experiment with two loops of one kind");
        }
        if (count > 1) {
            counts[axis] = count;
            order.push_back(axis);
        }
    }
};

/// The items of a list that were not switched off.
std::vector<const Item*> validAmong(const Item& list, const Item& flags) {
    std::vector<const Item*> valid;
    for (std::size_t i = 0; i < list.children.size(); ++i) {
        if (i < flags.text.size() ? flags.text[i] != 0
                                  : i >= flags.children.size() || flags.children[i].number != 0) {
            valid.push_back(&list.children[i]);
        }
    }
    return valid;
}

void addLoops(const Item& experiment, Loops& loops) {
    enum Kind { TimeLoop = 1, Positions = 2, Stack = 4, Channels = 6, Phases = 8 };
    const Item& settings = experiment["uLoopPars"];
    const Index kind = experiment["eType"].count();
    const Index count = settings["uiCount"].count();
    if (kind == TimeLoop) {
        loops.add(Time, count);
    } else if (kind == Phases) {
        Index times = 0;
        for (const Item* phase : validAmong(settings["pPeriod"], settings["pPeriodValid"])) {
            times += (*phase)["uiCount"].count();
        }
        loops.add(Time, times);
    } else if (kind == Positions) {
        for (const Item* point : validAmong(settings["Points"], experiment["pItemValid"])) {
            loops.positionNames.push_back((*point)["dPosName"].text);
        }
        loops.add(Position,
                  settings["Points"].children.empty() ? count : std::ssize(loops.positionNames));
    } else if (kind == Stack) {
        loops.add(Slice, count);
        const double depth = settings["dZHigh"].number - settings["dZLow"].number;
        const double step = settings["dZStep"].number;
        loops.sliceSpacing = std::abs(step != 0 ? step : depth / static_cast<double>(count - 1));
    } else if (kind != Channels && count > 1) {
        throw unsupported("an experiment with a custom loop");
    }
    if (const std::vector<Item>& inner = experiment["ppNextLevelEx"].children; !inner.empty()) {
        addLoops(inner.front(), loops);
    }
}

/// Returns a notice where a time lapse was stopped early.
std::vector<std::string> fitTo(Index frames, Loops& loops) {
    const Index planned = loops.counts[Time];
    if (loops.order.empty()) {
        loops.add(Time, frames);
    } else if (frames < loops.frames() && loops.order.front() == Time &&
               frames >= loops.frames() / planned) {
        loops.counts[Time] = frames / (loops.frames() / planned);
        return {fmt::format("The recording was stopped after {} of its {} time points.",
                            loops.counts[Time], planned)};
    }
    if (frames != loops.frames()) {
        throw unsupported(
            fmt::format("{} frames where its experiment has {}", frames, loops.frames()));
    }
    return {};
}

/// Of the first slice. `frameTimes` has a double for each frame, in ms.
TimeStamps timeStampsOf(std::string_view frameTimes, const Loops& loops, Index position) {
    std::vector<double> seconds;
    for (Index time = 0; time < loops.counts[Time] && std::ssize(frameTimes) >= 8 * loops.frames();
         ++time) {
        seconds.push_back(valueIn<double>(frameTimes, 8 * loops.frameAt({time, position, 0})) /
                          1000);
    }
    return TimeStamps(seconds);
}

struct Sequence {
    std::shared_ptr<const Chunks> chunks;
    std::shared_ptr<const Loops> loops;
    Index position;
    Size3 size;
    Index rowBytes;
    int bytes;
    bool isPacked;
    /// Blue is then stored first.
    bool isColour;

    void read(Index slice, const Scene::Target& target) const {
        const std::string stored =
            chunks->frame(loops->frameAt({target.time, position, target.slab.first + slice}));
        Buffer room;
        std::string_view pixels = stored;
        if (isPacked) {
            room = Device().allocateBytes(rowBytes * size[1]);
            const Index made =
                unpackDeflate(stored, {room.data<char>(), static_cast<std::size_t>(room.bytes())});
            pixels = {room.data<char>(), static_cast<std::size_t>(made)};
        }
        if (std::ssize(pixels) < rowBytes * size[1]) {
            throw damagedData();
        }
        const Index channels = std::ssize(target.channels);
        for (Index row = 0; row < size[1] * channels; ++row) {
            const Index y = row / channels;
            const Index channel = row % channels;
            gatherRow(pixels.data() + y * rowBytes + channel * bytes, channels * bytes, size[0],
                      bytes,
                      target.channels[isColour ? 2 - channel : channel] +
                          linearIndex(size, {0, y, slice}) * bytes);
        }
    }

    void operator()(const Scene::Target& target) const {
        parallelFor(target.device, target.slab.count, size[0] * size[1],
                    [&](Index begin, Index end) {
                        for (Index slice = begin; slice < end; ++slice) {
                            read(slice, target);
                        }
                    });
    }
};

Scene sceneOf(const Item& attributes, const Item& picture, const Loops& loops) {
    const auto bits = static_cast<int>(std::min(attributes["uiBpcInMemory"].count(), 64L));
    if (bits != 8 && bits != 16 && bits != 32) {
        throw damagedHeader();
    }
    Scene scene{.type = {bits == 32 ? StoredType::Real : StoredType::Unsigned, bits / 8},
                .channels = attributes["uiComp"].count()};
    scene.image.geometry.size = {attributes["uiWidth"].count(), attributes["uiHeight"].count(),
                                 loops.counts[Slice]};
    scene.setTimepoints(loops.counts[Time]);
    const double side = picture["bCalibrated"].number != 0 ? picture["dCalibration"].number : 0;
    const double aspect = picture["dAspect"].number;
    scene.calibrate({side, aspect > 0 ? side * aspect : side, loops.sliceSpacing});
    const Item& planes = picture["sPicturePlanes"]["sPlaneNew"];
    for (std::size_t i = 0; i < planes.children.size() && std::cmp_less(i, scene.channels); ++i) {
        const Item& plane = planes[fmt::format("a{}", i)];
        const Index colour = plane["uiColor"].count();
        const auto part = [&](int shift) {
            return static_cast<double>(colour >> shift & 255) / 255;
        };
        scene.addChannel(plane["sDescription"].text, Rgb{part(0), part(8), part(16)});
    }
    if (scene.channels == 3 && planes.children.size() == 1) {
        scene.image.content = Content::Colour;
    }
    return scene;
}

} // namespace
} // namespace nd2

std::vector<Scene> scenesOfNd2(const std::filesystem::path& path) {
    using namespace nd2;
    enum Compression { Lossless, Lossy };
    const auto chunks = std::make_shared<const Chunks>(path);
    const Item attributes = chunks->items("ImageAttributesLV!");
    const Item& compression = attributes["eCompression"];
    if (compression.number == static_cast<double>(Lossy)) {
        throw unsupported("frames with ND2's lossy compression");
    }
    const auto loops = std::make_shared<Loops>();
    addLoops(chunks->items("ImageMetadataLV!"), *loops);
    const std::vector<std::string> notices = fitTo(attributes["uiSequenceCount"].count(), *loops);
    Scene model = sceneOf(attributes, chunks->items("ImageMetadataSeqLV|0!"), *loops);
    model.notices = notices;
    const Size3& size = model.image.geometry.size;
    const Index rowBytes = attributes["uiWidthBytes"].count();
    if (rowBytes < bytesFor({size[0], 1, 1}, model.channels, 1, model.type) ||
        rowBytes * size[1] / 2000 > chunks->fileBytes()) {
        throw damagedHeader();
    }
    loops->positionNames.resize(loops->counts[Position]);
    const std::string frameTimes = chunks->bytesOf("CustomData|AcqTimesCache!");
    std::vector<Scene> scenes;
    for (Index position = 0; const std::string& name : loops->positionNames) {
        Scene& scene = addScene(scenes) = model;
        scene.name = name.empty() ? fmt::format("Position {}", position) : name;
        scene.image.timeStamps = timeStampsOf(frameTimes, *loops, position);
        scene.fill = Sequence{chunks,
                              loops,
                              position++,
                              size,
                              rowBytes,
                              model.type.bytes,
                              !compression.name.empty() &&
                                  compression.number == static_cast<double>(Lossless),
                              model.image.content == Content::Colour};
    }
    return scenes;
}

} // namespace voxcaliper::io
