#include "engine/io/payload.h"
#include "engine/io/readers.h"
#include "engine/io/tiff/file.h"
#include "engine/io/tiff/tags.h"

#include <cstring>

namespace voxcaliper::io {

namespace {

constexpr Index largestTileBytes = Index{128} << 20;
constexpr Index longestWholeStripBytes = Index{16} << 20;

/// Copies every `stride`th sample of a row, from `first` on.
void copySamples(const std::byte* row, Index first, Index stride, Index count,
                 const PageFormat& format, std::byte* target) {
    const Index bytes = format.type.bytes;
    if (format.bits == 8 * bytes && stride == 1) {
        std::memcpy(target, row + first * bytes, count * bytes);
        return;
    }
    if (format.bits == 8) {
        for (Index i = 0; i < count; ++i) {
            target[i] = row[first + i * stride];
        }
        return;
    }
    for (Index i = 0, sample = first; i < count; ++i, sample += stride) {
        if (format.bits == 8 * bytes) {
            std::copy_n(row + sample * bytes, bytes, target + i * bytes);
            continue;
        }
        std::uint16_t value = 0;
        for (Index bit = sample * format.bits; bit < (sample + 1) * format.bits; ++bit) {
            value = value << 1 | (std::to_integer<int>(row[bit / 8]) >> (7 - bit % 8) & 1);
        }
        std::memcpy(target + i * bytes, &value, bytes);
    }
}

/// The one at this column, row and sample.
void unpackBlock(TIFF* file, bool takesStrips, const Voxel& at, std::vector<std::byte>& block) {
    const auto [x, y, sample] = at;
    const bool isTiled = TIFFIsTiled(file) != 0;
    if (isTiled && isSparse(file, TIFFComputeTile(file, x, y, 0, sample))) {
        std::ranges::fill(block, std::byte{0});
    } else if ((isTiled       ? TIFFReadTile(file, block.data(), x, y, 0, sample)
                : takesStrips ? TIFFReadEncodedStrip(file, TIFFComputeStrip(file, y, sample),
                                                     block.data(), std::ssize(block))
                              : TIFFReadScanline(file, block.data(), y, sample)) < 0) {
        throw damagedData();
    }
}

} // namespace

void TiffFile::read(TiffPage page, const std::vector<std::byte*>& planes,
                    const std::shared_ptr<Digests>& digests) {
    const PageFormat format = formatOf(page);
    const Index shift = turnTo(page);
    const std::unique_ptr<Input, void (*)(Input*)> hashing(
        &input_, [](Input* input) { input->digest = nullptr; });
    input_.digest = digestOf(digests, path_);
    if (shift > 0) {
        readInRow(shift, format, planes);
    } else {
        const Size3 size{format.width, format.height, 1};
        readBox({TIFFCurrentDirOffset(handle()), size}, format, {{}, size}, planes);
    }
}

void TiffFile::readBox(const Level& level, const PageFormat& format, const VoxelBox& box,
                       const std::vector<std::byte*>& planes) {
    turnTo(level.directory);
    if (needsConversion(format.photometric)) {
        readColours(format, box, planes);
    } else {
        readBlocks(format, box, planes);
    }
}

Size3 TiffFile::blockShape() const {
    TIFF* file = handle();
    if (TIFFIsTiled(file) != 0) {
        return {tagOf<std::uint32_t>(file, TIFFTAG_TILEWIDTH),
                tagOf<std::uint32_t>(file, TIFFTAG_TILELENGTH), 1};
    }
    return {tagOf<std::uint32_t>(file, TIFFTAG_IMAGEWIDTH),
            std::min(tagOf<std::uint32_t>(file, TIFFTAG_ROWSPERSTRIP),
                     tagOf<std::uint32_t>(file, TIFFTAG_IMAGELENGTH)),
            1};
}

// libtiff converts only from the start of a tile or strip without fault.
void TiffFile::readColours(const PageFormat& format, const VoxelBox& box,
                           const std::vector<std::byte*>& planes) const {
    const Size3 block = blockShape();
    VoxelBox wider = box;
    for (int axis = 0; axis < 2; ++axis) {
        wider.low[axis] -= box.low[axis] % std::max<Index>(block[axis], 1);
    }
    const Buffer colours = Device().allocate<std::uint32_t>(voxelCount(wider.size()));
    TIFFRGBAImage image{};
    std::array<char, 1024> cause{};
    bool isRead = TIFFRGBAImageBegin(&image, handle(), 1, cause.data()) != 0;
    if (isRead) {
        image.req_orientation = image.orientation;
        image.col_offset = static_cast<int>(wider.low[0]);
        image.row_offset = static_cast<int>(wider.low[1]);
        isRead = TIFFRGBAImageGet(&image, colours.data<std::uint32_t>(), wider.size()[0],
                                  wider.size()[1]) != 0;
        TIFFRGBAImageEnd(&image);
    }
    if (!isRead) {
        throw Error("Its colours are damaged, or of a kind that is not supported; save it as RGB.");
    }
    const Index width = box.size()[0];
    for (Index row = 0; row < box.rows(); ++row) {
        for (int part = 0; part < 3; ++part) {
            copySamples(colours.data<std::byte>(), 4 * wider.indexOf(box.rowStart(row)) + part, 4,
                        width, format, planes[part] + row * width);
        }
    }
}

void TiffFile::readInRow(Index shift, const PageFormat& format,
                         const std::vector<std::byte*>& planes) const {
    const Index count = format.width * format.height;
    const Index together = isInterleaved(handle()) ? format.samples : 1;
    Payload payload(path_, static_cast<Index>(TIFFGetStrileOffset(handle(), 0)) + shift,
                    Packing::None, {});
    payload.hashInto(input_.digest);
    std::vector<std::byte> stored(count * together * format.type.bytes);
    for (int sample = 0; sample < format.samples; ++sample) {
        if (sample % together == 0) {
            payload.read(stored.data(), std::ssize(stored));
        }
        copySamples(stored.data(), sample % together, together, count, format, planes[sample]);
        if (TIFFIsByteSwapped(handle()) != 0) {
            swapBytes(planes[sample], count * format.type.bytes, format.type);
        }
    }
}

// A block is a tile, a strip, or one row of a long strip. libtiff unpacks whole ones much faster.
void TiffFile::readBlocks(const PageFormat& format, const VoxelBox& box,
                          const std::vector<std::byte*>& planes) const {
    TIFF* file = handle();
    const bool isTiled = TIFFIsTiled(file) != 0;
    const Index width = blockShape()[0];
    const Index blockRows = blockShape()[1];
    const Index stripBytes = isTiled ? 0 : TIFFStripSize(file);
    const bool takesStrips = stripBytes > 0 && stripBytes <= longestWholeStripBytes;
    const Index height = isTiled       ? tagOf<std::uint32_t>(file, TIFFTAG_TILELENGTH)
                         : takesStrips ? stripBytes / TIFFScanlineSize(file)
                                       : 1;
    const Index rowBytes = isTiled ? TIFFTileRowSize(file) : TIFFScanlineSize(file);
    if (rowBytes < 1 || blockRows < 1 || rowBytes > largestTileBytes / height) {
        throw Error("Its tiles are past the limit of 128 MB; save it with smaller tiles.");
    }
    std::vector<std::byte> block(rowBytes * height);
    const int together = isInterleaved(file) ? format.samples : 1;
    const auto readBlock = [&](Index x, Index y, int first) {
        unpackBlock(file, takesStrips, {x, y, first}, block);
        const VoxelBox both = box.within({{x, y, 0}, {x + width, y + height, 1}});
        for (Index row = both.low[1]; row < both.end[1]; ++row) {
            for (int sample = 0; sample < together; ++sample) {
                copySamples(&block[(row - y) * rowBytes], (both.low[0] - x) * together + sample,
                            together, both.size()[0], format,
                            planes[first + sample] +
                                box.indexOf({both.low[0], row, 0}) * format.type.bytes);
            }
        }
    };
    for (int first = 0; first < format.samples; first += together) {
        // A long strip unpacks only from its start.
        for (Index y = box.low[1] / blockRows * blockRows; y < box.end[1]; y += height) {
            for (Index x = box.low[0] / width * width; x < box.end[0]; x += width) {
                readBlock(x, y, first);
            }
        }
    }
}

} // namespace voxcaliper::io
