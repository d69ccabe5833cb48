#include "engine/io/dicom/series.h"
#include "kernels/runtime/parallel.h"
#include "kernels/runtime/platform.h"

#include <cstring>

namespace voxcaliper::io {

namespace {

DicomPixels withBytesForBits(const DicomPixels& pixels, Index count) {
    if (!pixels.isPacked) {
        return pixels;
    }
    DicomPixels unpacked{Device().allocateBytes(count)};
    for (Index i = 0; i < count; ++i) {
        unpacked.values.data<std::uint8_t>()[i] =
            pixels.values.data<std::uint8_t>()[i / 8] >> i % 8 & 1;
    }
    return unpacked;
}

/// The slices' stored values, one behind the other.
DicomPixels readStored(const Slices& slices, DicomDecoder& decoder, const Device& device,
                       const std::shared_ptr<Digests>& digests) {
    std::map<std::filesystem::path, std::vector<Index>> byFile;
    for (Index z = 0; z < std::ssize(slices); ++z) {
        byFile[slices[z].file->path].push_back(z);
    }
    const std::vector files(byFile.begin(), byFile.end());
    const DicomHeader& model = slices.front().file->header;
    const Index sliceVoxels = model.width * model.height;
    platform::requireMemory(sliceVoxels * std::ssize(slices) * model.samples *
                            ((model.bits + 7) / 8));
    DicomPixels all;
    const auto addFile = [&](Index i, const Device& watched) {
        const DicomFile& file = *slices[files[i].second.front()].file;
        const auto decode = [&] {
            return withBytesForBits(decoder.pixels(file, watched, digestOf(digests, file.path)),
                                    file.header.pixelCount());
        };
        const DicomPixels own =
            files.size() == 1 ? decode() : namingTheFile("read", file.path.filename(), decode);
        const Index sliceBytes = sliceVoxels * own.samples * own.type.bytes;
        if (i == 0) {
            all = {Device().allocateBytes(sliceBytes * std::ssize(slices)), own.type, own.samples};
        }
        if (own.type != all.type || own.samples != all.samples) {
            throw Error("The pixel types of its series differ; export the whole series again.");
        }
        for (const Index z : files[i].second) {
            std::memcpy(all.values.data<char>() + z * sliceBytes,
                        own.values.data<char>() + slices[z].index * sliceBytes, sliceBytes);
        }
    };
    addFile(0, device.share(0, 1 / static_cast<double>(files.size())));
    parallelFor(device, std::ssize(files) - 1, sliceVoxels, [&](Index begin, Index end) {
        for (Index i = begin; i < end; ++i) {
            addFile(i + 1, {});
        }
    });
    return all;
}

/// Nothing where only the voxels tell it.
std::optional<StoredType> certainTypeOf(const StackPlan& plan) {
    const DicomHeader& model = plan.slices.front().file->header;
    const bool areAlike = std::ranges::all_of(plan.slices, [&](const DicomSlice& slice) {
        const DicomHeader& own = slice.file->header;
        return own.certainBits == model.certainBits && own.isSigned == model.isSigned;
    });
    if (!areAlike || model.certainBits == 0) {
        return std::nullopt;
    }
    const StoredType stored{model.isSigned ? StoredType::Signed : StoredType::Unsigned,
                            model.bits / 8};
    const double count = std::exp2(model.certainBits);
    const double lowest = model.isSigned ? -count / 2 : 0;
    return model.samples == 3 ? stored
                              : mappedTypeOf(stored, {lowest, lowest + count - 1}, plan.slices);
}

/// All but its channels, before it is joined or resampled.
Image describeStack(const StackPlan& plan, Index channels) {
    const DicomSlice& middle = plan.slices[plan.slices.size() / 2];
    const DicomHeader& header = middle.file->header;
    Image image{.geometry = plan.grid,
                .timepoints = plan.timepoints,
                .isShownInverted = header.isShownInverted};
    image.geometry.size = {header.width, header.height, std::ssize(plan.slices)};
    if (channels >= 3) {
        image.content = Content::Colour;
        return image;
    }
    image.valueUnit = middle.mapping().unit;
    if (const auto [centre, width] = header.window; width > 0) {
        image.window = {centre - width / 2, centre + width / 2};
    }
    return image;
}

Loaded readStack(const StackPlan& plan, Slab slab, DicomDecoder& decoder, const Request& request) {
    const Device& device = request.device;
    const DicomHeader& header = plan.slices[plan.slices.size() / 2].file->header;
    const double decodingShare = plan.places.empty() ? 1 : 0.7;
    const Slices slices(plan.slices.begin() + slab.first,
                        plan.slices.begin() + slab.first + slab.count);
    Loaded loaded{.notices = plan.notices};
    Image& image = loaded.image;
    {
        const DicomPixels stored =
            readStored(slices, decoder, device.share(0, decodingShare), request.digests);
        image = describeStack(plan, stored.samples);
        image.geometry.size[2] = slab.count;
        image.channels = channelsFrom(stored.values, stored.type, stored.samples);
    }
    if (image.content != Content::Colour) {
        image.channels = {mappedBySlice(image.channels.front(), slices, loaded.notices)};
    }
    if (header.isTiled()) {
        image = joinTiles(image, plan);
    } else if (!plan.places.empty()) {
        image = resampleStack(image, plan, device.share(decodingShare, 1));
    }
    if (!header.scaleNotice.empty()) {
        loaded.notices.push_back(header.scaleNotice);
    }
    return loaded;
}

} // namespace

Reader openDicomStack(const StackPlan& plan, DicomDecoder& decoder, const Request& request) {
    const Slab all{0, std::ssize(plan.slices)};
    const DicomHeader& model = plan.slices.front().file->header;
    Index channels = model.hasPalette ? 3 : model.samples;
    Image header = describeStack(plan, channels);
    if (model.isTiled()) {
        header.geometry = plan.grid;
        channels *= std::ssize(opticalPathsOf(plan.slices));
    } else if (!plan.places.empty()) {
        const std::optional<Geometry> grid = resampledGrid(plan, header.valueUnit);
        if (!grid) {
            return alreadyRead(readStack(plan, all, decoder, request));
        }
        header.geometry = *grid;
    }
    const std::optional<StoredType> type = certainTypeOf(plan);
    header.channels = standIns(type.value_or(StoredType()), channels);
    const auto read = [=, &decoder](Slab slab) {
        slab = plan.places.empty() ? slab : all;
        const Loaded loaded = readStack(plan, slab, decoder, request);
        // The other slices may be rescaled in a way that needs another type.
        const bool fits = slab.count == all.count || !type || loaded.image.type() == header.type();
        return fits ? loaded : readStack(plan, all, decoder, request);
    };
    return {.header = header,
            .read = read,
            .knowsType = type.has_value(),
            .knowsChannels = model.certainBits > 0};
}

} // namespace voxcaliper::io
