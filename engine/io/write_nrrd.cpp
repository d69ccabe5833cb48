#include "engine/io/row_reader.h"
#include "engine/io/voxels.h"
#include "engine/io/writers.h"

#include "engine/io/nrrd_library.h"

namespace voxcaliper::io {

namespace {

void writeVoxels(const Device& device, const Image& image, std::FILE* file) {
    RowReader(image).forEachBand(device, [&](std::span<char> band) {
        if (std::fwrite(band.data(), 1, band.size(), file) != band.size()) {
            throw systemError();
        }
    });
}

} // namespace

// Through the NRRD library itself, because ITK's writer has no units and no list of layers.
void writeNrrd(const std::filesystem::path& path, const Image& image, const Device& device,
               const std::map<std::string, std::string>& fields) {
    // In the order of PixelType.
    constexpr std::array types{nrrdTypeUChar, nrrdTypeChar, nrrdTypeUShort, nrrdTypeShort,
                               nrrdTypeUInt,  nrrdTypeInt,  nrrdTypeFloat,  nrrdTypeDouble};
    const Geometry& grid = image.geometry;
    const unsigned dimensions = isPlacedIn3d(grid) ? 3 : 2;
    const unsigned first = image.channels.size() > 1 ? 1 : 0;
    std::array<std::size_t, 4> sizes{image.channels.size()};
    std::copy_n(grid.size.begin(), dimensions, sizes.begin() + first);
    // Plain voxels follow the header band by band, and the library never sees them.
    const bool isPlain = fields.empty();
    const Buffer values = isPlain ? Device().allocateBytes(1) : interleave(image);
    const std::unique_ptr<Nrrd, Nrrd* (*)(Nrrd*)> nrrd(nrrdNew(), nrrdNix);
    nrrdWrap_nva(nrrd.get(), values.data(), types.at(static_cast<int>(image.type())),
                 first + dimensions, sizes.data());
    if (dimensions == 3) {
        nrrdSpaceSet(nrrd.get(), nrrdSpaceLeftPosteriorSuperior);
    } else {
        nrrdSpaceDimensionSet(nrrd.get(), dimensions);
    }
    const int colourKind = image.channels.size() == 3 ? nrrdKindRGBColor : nrrdKindRGBAColor;
    const int otherKind = image.content == Content::Coordinates ? nrrdKindVector : nrrdKindList;
    nrrd->axis[0].kind = image.content == Content::Colour ? colourKind : otherKind;
    for (unsigned axis = 0; axis < dimensions; ++axis) {
        nrrd->axis[first + axis].kind = nrrdKindDomain;
        const Vec3 step = grid.axes[axis] * grid.spacing[axis];
        if (axis < 2 || !lacksSliceSpacing(grid)) {
            std::copy_n(step.begin(), dimensions, nrrd->axis[first + axis].spaceDirection);
        }
        nrrd->spaceOrigin[axis] = grid.origin[axis];
        nrrd->spaceUnits[axis] = airStrdup(grid.unit.c_str());
    }
    if (std::ranges::any_of(image.valueUnit, [](unsigned char letter) { return letter > '~'; })) {
        nrrdKeyValueAdd(nrrd.get(), valueUnitKey, image.valueUnit.c_str());
    } else if (!image.valueUnit.empty()) {
        nrrd->sampleUnits = airStrdup(image.valueUnit.c_str());
    }
    for (const auto& [key, value] : fields) {
        nrrdKeyValueAdd(nrrd.get(), key.c_str(), value.c_str());
    }
    const std::unique_ptr<NrrdIoState, NrrdIoState* (*)(NrrdIoState*)> settings(nrrdIoStateNew(),
                                                                                nrrdIoStateNix);
    settings->format = nrrdFormatNRRD;
    settings->encoding = isPlain ? nrrdEncodingRaw : nrrdEncodingGzip;
    settings->skipData = isPlain ? 1 : 0;
    // Our own stream, because the library does not look whether its header was written.
    std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "wb"),
                                                         std::fclose);
    if (!file) {
        throw systemError();
    }
    const bool hasHeader = nrrdWrite(file.get(), nrrd.get(), settings.get()) == 0;
    if (hasHeader && isPlain) {
        writeVoxels(device, image, file.get());
    }
    const bool hasFailed = !hasHeader || std::ferror(file.get()) != 0;
    if (std::fclose(file.release()) != 0 || hasFailed) {
        const int cause = errno != 0 ? errno : EIO;
        std::free(biffGetDone(NRRD));
        throw std::system_error(cause, std::generic_category());
    }
}

} // namespace voxcaliper::io
