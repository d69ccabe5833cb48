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
DicomPixels readStored(const Slices& slices, DicomDecoder& decoder, const Device& device) {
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
            return withBytesForBits(decoder.pixels(file, watched), file.header.pixelCount());
        };
        const DicomPixels own =
            files.size() == 1 ? decode() : namingTheFile("read", file.path.filename(), decode);
        const Index sliceBytes = sliceVoxels * own.samples * own.type.bytes;
        if (i == 0) {
            all = {Device().allocateBytes(sliceBytes * std::ssize(slices)), own.type, own.samples};
        }
        if (own.type != all.type || own.samples != all.samples) {
            throw Error("The pixel types of its series differ.");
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

} // namespace

Loaded readDicomStack(const StackPlan& plan, DicomDecoder& decoder, const Device& device) {
    const DicomSlice& middle = plan.slices[plan.slices.size() / 2];
    const DicomHeader& header = middle.file->header;
    const double decodingShare = plan.places.empty() ? 1 : 0.7;
    Loaded loaded{{.geometry = plan.grid,
                   .valueUnit = middle.mapping().unit,
                   .timepoints = plan.timepoints,
                   .isShownInverted = header.isShownInverted},
                  plan.notices};
    Image& image = loaded.image;
    image.geometry.size = {header.width, header.height, std::ssize(plan.slices)};
    {
        const DicomPixels stored = readStored(plan.slices, decoder, device.share(0, decodingShare));
        image.channels = channelsFrom(stored.values, stored.type, stored.samples);
    }
    if (image.channels.size() >= 3) {
        image.content = Content::Colour;
        image.valueUnit.clear();
    } else {
        image.channels = {mappedBySlice(image.channels.front(), plan.slices, loaded.notices)};
        if (const auto [centre, width] = header.window; width > 0) {
            image.window = {centre - width / 2, centre + width / 2};
        }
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

} // namespace voxcaliper::io
