#include "engine/io/pictures.h"

#include <fmt/format.h>

// ITK reads only from a path, swaps a palette's red and blue, and lacks packed pixels.
namespace voxcaliper::io {

namespace {

struct BmpHeader {
    Size3 size;
    bool isTopDown;
    Index bits;
    bool isRunLengthCoded;
    Index paletteOffset;
    Index colours;
    Index bytesPerColour;
    Index dataOffset;
    Index codedBytes;

    int samples() const { return static_cast<int>(divideRoundingUp(bits, 8)); }
    Index rowBytes() const { return divideRoundingUp(size[0] * bits, 32) * 4; }
    /// Of the first pixel of a stored row.
    Index startOf(Index row) const { return (isTopDown ? row : size[1] - 1 - row) * size[0]; }
};

BmpHeader readBmpHeader(std::istream& file, Index fileBytes) {
    const auto word = [&](int offset, int bytes) {
        std::uint32_t value = 0;
        file.seekg(offset).read(reinterpret_cast<char*>(&value), bytes);
        return Index{value};
    };
    if (nextBytes(file, 2) != "BM") {
        throw Error("It is not a valid BMP file.");
    }
    const bool isOld = word(14, 4) == 12;
    const auto side = [&](int axis) {
        return isOld ? word(18 + 2 * axis, 2)
                     : Index{static_cast<std::int32_t>(word(18 + 4 * axis, 4))};
    };
    const Index bits = word(isOld ? 24 : 28, 2);
    const Index coding = isOld ? 0 : word(30, 4);
    const Index mostColours = bits <= 8 ? Index{1} << bits : 0;
    const Index stated = isOld || bits != 8 ? 0 : word(46, 4);
    const BmpHeader header{.size = {std::abs(side(0)), std::abs(side(1)), 1},
                           .isTopDown = side(1) < 0,
                           .bits = bits,
                           .isRunLengthCoded = coding == 1 || coding == 2,
                           .paletteOffset = 14 + word(14, 4),
                           .colours = stated > 0 ? std::min(stated, mostColours) : mostColours,
                           .bytesPerColour = isOld ? 3 : 4,
                           .dataOffset = word(10, 4),
                           .codedBytes = isOld ? 0 : word(34, 4)};
    checkSize(header.size);
    const Index dataBytes =
        header.isRunLengthCoded ? header.codedBytes : header.rowBytes() * header.size[1];
    if (bits == 0 || header.dataOffset + dataBytes > fileBytes) {
        throw damagedData();
    }
    constexpr std::array plainDepths{1, 2, 4, 8, 24, 32};
    const bool hasUsualMasks = coding == 3 && bits == 32 && word(54, 4) == 0xff0000 &&
                               word(58, 4) == 0xff00 && word(62, 4) == 0xff;
    const bool isSupported = coding == 0 ? std::ranges::count(plainDepths, bits) > 0
                                         : hasUsualMasks || (coding == 1 && bits == 8);
    if (!isSupported) {
        throw Error(fmt::format("This kind of {}-bit BMP is not supported; save it as PNG.", bits));
    }
    return header;
}

Buffer readBmpRows(std::istream& file, const BmpHeader& header, const Device& device) {
    const auto [width, height, depth] = header.size;
    Buffer values = Device().allocateBytes(width * height * header.samples());
    std::vector<std::uint8_t> stored(header.rowBytes());
    for (Index row = 0; row < height; ++row) {
        device.checkpoint(static_cast<double>(row) / static_cast<double>(height));
        readExactly(file, stored.data(), header.rowBytes());
        std::uint8_t* line = values.data<std::uint8_t>() + header.startOf(row) * header.samples();
        if (header.bits >= 8) {
            std::copy_n(stored.data(), width * header.samples(), line);
            continue;
        }
        for (Index x = 0, bit = 0; x < width; ++x, bit += header.bits) {
            line[x] = static_cast<std::uint8_t>(stored[bit / 8] << bit % 8) >> (8 - header.bits);
        }
    }
    return values;
}

/// Pixels that no run reaches are 0.
Buffer readBmpRuns(std::istream& file, const BmpHeader& header) {
    enum Escape { EndOfRow, EndOfPicture, Move };
    const std::string coded = nextBytes(file, header.codedBytes);
    Buffer values = Device().zeroedBytes(voxelCount(header.size));
    std::size_t used = 0;
    const auto next = [&] {
        if (used == coded.size()) {
            throw damagedData();
        }
        return static_cast<std::uint8_t>(coded[used++]);
    };
    Index x = 0;
    Index row = 0;
    const auto put = [&](std::uint8_t index) {
        if (x < header.size[0]) { // Some writers code a row's padding too.
            values.data<std::uint8_t>()[header.startOf(row) + x++] = index;
        }
    };
    while (used < coded.size() && row < header.size[1]) {
        const int repeats = next();
        const std::uint8_t code = next();
        if (repeats > 0 || code > Move) {
            // With no repeats, `code` plain pixels follow, padded to an even count.
            for (int i = 0; i < (repeats > 0 ? repeats : code); ++i) {
                put(repeats > 0 ? code : next());
            }
            used = std::min(used + used % 2, coded.size());
        } else if (code == Move) {
            x += next();
            row += next();
        } else {
            x = 0;
            row = code == EndOfRow ? row + 1 : header.size[1];
        }
    }
    return values;
}

} // namespace

StoredPicture openBmp(const PictureSource& source) {
    constexpr Index mostPixelsPerByte = 1024;
    const std::unique_ptr<std::istream> file = source.open(false);
    const BmpHeader header = readBmpHeader(*file, source.bytes());
    source.checkHolds(header.size, mostPixelsPerByte);
    const std::string table =
        nextBytes(file->seekg(header.paletteOffset), header.colours * header.bytesPerColour);
    Palette palette(header.colours);
    for (Index i = 0; i < header.colours; ++i) {
        std::copy_n(&table[i * header.bytesPerColour], 3, palette[i].rbegin());
    }
    const auto decode = [header](std::istream& bytes, const Device& device) {
        bytes.seekg(header.dataOffset);
        std::vector<ChannelPtr> channels =
            channelsFrom(header.isRunLengthCoded ? readBmpRuns(bytes, header)
                                                 : readBmpRows(bytes, header, device),
                         {}, header.samples());
        if (channels.size() >= 3) {
            std::swap(channels[0], channels[2]); // Blue is stored first.
        }
        return channels;
    };
    return {header.size, standIns({}, header.samples()), palette, "", decode};
}

} // namespace voxcaliper::io
