#include "engine/io/dicom/series.h"
#include "kernels/runtime/parallel.h"
#include "kernels/runtime/platform.h"

#include <cstring>

namespace voxcaliper::io {

namespace {

/// The slices' stored values, one behind the other.
DicomPixels readStored(const std::vector<DicomSlice>& slices, DicomDecoder& decoder,
                       const Device& device) {
    std::map<std::filesystem::path, std::vector<Index>> byFile;
    for (Index z = 0; z < std::ssize(slices); ++z) {
        byFile[slices[z].file->path].push_back(z);
    }
    const std::vector files(byFile.begin(), byFile.end());
    const DicomHeader& model = slices.front().file->header;
    const Index sliceVoxels = model.width * model.height;
    platform::requireMemory(sliceVoxels * std::ssize(slices) * model.samples * model.bits / 8);
    DicomPixels all;
    const auto addFile = [&](Index i, const Device& watched) {
        const DicomFile& file = *slices[files[i].second.front()].file;
        const auto decode = [&] { return decoder.pixels(file, watched); };
        const DicomPixels own =
            files.size() == 1 ? decode() : namingTheFile("read", file.path.filename(), decode);
        const Index sliceBytes = sliceVoxels * own.samples * own.type.bytes;
        if (i == 0) {
            all = {Device().allocateBytes(sliceBytes * std::ssize(slices)), own.type, own.samples};
        }
        if (own.isPacked || own.type != all.type || own.samples != all.samples) {
            throw Error("The pixel types of its series differ, or are not supported.");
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

template <class To, class From>
ChannelPtr rescaledTo(const From* values, const Buffer& stored,
                      const std::vector<DicomSlice>& slices) {
    const Index count = stored.bytes() / Index{sizeof(From)};
    const Index sliceVoxels = count / std::ssize(slices);
    // In place where it can be, which keeps a CT at its own size in memory.
    const bool isInPlace =
        sizeof(To) == sizeof(From) && std::is_integral_v<To> && std::is_integral_v<From>;
    const Buffer output = isInPlace ? stored : Device().allocate<To>(count);
    parallelFor({}, std::ssize(slices), sliceVoxels, [&](Index begin, Index end) {
        for (Index z = begin; z < end; ++z) {
            std::transform(values + z * sliceVoxels, values + (z + 1) * sliceVoxels,
                           output.data<To>() + z * sliceVoxels,
                           [slope = slices[z].frame().slope,
                            intercept = slices[z].frame().intercept](From value) {
                               return static_cast<To>(value * slope + intercept);
                           });
        }
    });
    return std::make_shared<Channel>(output, pixelTypeOf<To>());
}

/// Whole numbers stay whole, in int16 where they fit; the rest becomes float32.
ChannelPtr rescaledBySlice(const ChannelPtr& stored, const std::vector<DicomSlice>& slices) {
    const kernels::Statistics range = kernels::statistics({}, stored->pixels({}));
    bool isIdentity = true;
    bool isWhole = true;
    double reach = 0;
    for (const DicomSlice& slice : slices) {
        const double slope = slice.frame().slope;
        const double intercept = slice.frame().intercept;
        isIdentity = isIdentity && slope == 1 && intercept == 0;
        isWhole = isWhole && slope == std::floor(slope) && intercept == std::floor(intercept);
        for (const double value : {range.minimum, range.maximum}) {
            reach = std::max(reach, std::abs(value * slope + intercept + 0.5));
        }
    }
    if (isIdentity) {
        return stored;
    }
    return visitPixels(stored->pixels({}), [&](const auto* values) {
        if (!isWhole || reach > 0x1p31) {
            return rescaledTo<float>(values, stored->onHost(), slices);
        }
        return reach > 0x1p15 ? rescaledTo<std::int32_t>(values, stored->onHost(), slices)
                              : rescaledTo<std::int16_t>(values, stored->onHost(), slices);
    });
}

} // namespace

Loaded readDicomStack(const StackPlan& plan, DicomDecoder& decoder, const Device& device) {
    const DicomHeader& header = plan.slices[plan.slices.size() / 2].file->header;
    const double decodingShare = plan.places.empty() ? 1 : 0.7;
    Loaded loaded{{.geometry = plan.grid,
                   .valueUnit = header.modality == "CT" ? "HU" : "",
                   .timepoints = plan.timepoints,
                   .isShownInverted = header.isShownInverted},
                  plan.notices};
    Image& image = loaded.image;
    image.geometry.size[2] = std::ssize(plan.slices);
    {
        const DicomPixels stored = readStored(plan.slices, decoder, device.share(0, decodingShare));
        image.channels = channelsFrom(stored.values, stored.type, stored.samples);
    }
    if (image.channels.size() >= 3) {
        image.content = Content::Colour;
        image.valueUnit.clear();
    } else {
        image.channels = {rescaledBySlice(image.channels.front(), plan.slices)};
        if (const auto [centre, width] = header.window; width > 0) {
            image.window = {centre - width / 2, centre + width / 2};
        }
    }
    if (!plan.places.empty()) {
        image = resampleStack(image, plan.places, plan.grid, device.share(decodingShare, 1));
    }
    if (header.hasOnlyDetectorSpacing) {
        loaded.notices.emplace_back("It gives only the detector's pixel size, which leaves out "
                                    "magnification, so lengths are in px.");
    }
    if (header.hasValueTable) {
        loaded.notices.emplace_back(
            "Its modality look-up table is not applied; these are the stored values.");
    }
    return loaded;
}

} // namespace voxcaliper::io
