#include "engine/sources/sources.h"

#include "engine/io/opened_file.h"
#include "engine/masks/reading.h"
#include "engine/sources/samples.h"

namespace voxcaliper {

namespace {

/// It is opened anew, since views go on reading it when the job and its device have ended.
Loaded sketchOf(Source source, const std::optional<Geometry>& reference) {
    source.options.wantsSha256 = false;
    return io::open(source.path, source.options, {}, reference).readSketch();
}

Loaded loadFile(const Source& source, const std::optional<Geometry>& reference,
                const Device& device) {
    const io::OpenedFile file = io::open(source.path, source.options, device, reference);
    Loaded loaded = source.options.maySketch && file.suitsSketch() ? sketchOf(source, reference)
                    : file.suitsChunks()                           ? file.readInChunks()
                                                                   : file.read();
    loaded.image.content = contentByValues(device.share(1, 1), loaded.image);
    return loaded;
}

Loaded loadSample(const Source& source, const std::optional<Geometry>& /*reference*/,
                  const Device& device) {
    const Sample& sample = sampleNamed(source.sample);
    return {sample.generateAt != nullptr ? sample.generateAt(device, source.options.time)
                                         : sample.generate(device)};
}

} // namespace

Source fileSource(std::filesystem::path path, const ReadOptions& options) {
    Source source{.path = std::move(path), .options = options};
    reopenSource(source);
    return source;
}

Source sampleSource(const std::string& id) {
    Source source{.sample = id};
    reopenSource(source);
    return source;
}

void reopenSource(Source& source) {
    source.opening = newOpening();
    source.label = source.sample.empty() ? "" : sampleNamed(source.sample).label;
    source.load = source.sample.empty() ? loadFile : loadSample;
}

} // namespace voxcaliper
