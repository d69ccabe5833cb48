#include "engine/io/tiff/file.h"

#include "engine/io/payload.h"
#include "engine/io/readers.h"

#include <tiffio.h>

#include <fmt/format.h>

#include <cstring>

namespace voxcaliper::io {

namespace {

constexpr Index largestTileBytes = Index{128} << 20;

template <class T>
T tagOf(TIFF* file, std::uint32_t tag, T otherwise = {}) {
    TIFFGetFieldDefaulted(file, tag, &otherwise);
    return otherwise;
}

/// Inks and subsampled colours, which libtiff turns into RGB.
bool needsConversion(int photometric) {
    return photometric > PHOTOMETRIC_MASK;
}

/// Copies every `stride`th sample of a row, from `first` on.
void copySamples(const std::byte* row, Index first, Index stride, Index count,
                 const PageFormat& format, std::byte* target) {
    const Index bytes = format.type.bytes;
    if (format.bits == 8 * bytes && stride == 1) {
        std::memcpy(target, row, count * bytes);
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

} // namespace

TiffFile::TiffFile(const std::filesystem::path& path, const char* mode)
    : path_(path), handle_(nullptr, TIFFClose) {
    const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(
        TIFFOpenOptionsAlloc(), TIFFOpenOptionsFree);
    // A tag that lies past the file's end gets only a warning, and may be its calibration.
    const auto noteCutTag = [](TIFF*, void* hasCutTag, const char*, const char* message, va_list) {
        *static_cast<bool*>(hasCutTag) |= std::string_view(message).starts_with("IO error");
        return 1;
    };
    const auto ignore = [](TIFF*, void*, const char*, const char*, va_list) { return 1; };
    TIFFOpenOptionsSetWarningHandlerExtR(options.get(), noteCutTag, &hasCutTag_);
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), ignore, nullptr);
    handle_.reset(TIFFOpenExt(path.c_str(), mode, options.get()));
    if (!handle_) {
        throw *mode == 'r' ? Error("It is not a valid TIFF file.") : systemError();
    }
}

TiffTags TiffFile::survey(const Device& device) {
    TIFF* file = handle();
    TiffTags tags{
        tagOf<const char*>(file, TIFFTAG_IMAGEDESCRIPTION, ""),
        {tagOf<float>(file, TIFFTAG_XRESOLUTION), tagOf<float>(file, TIFFTAG_YRESOLUTION)},
        tagOf<std::uint16_t>(file, TIFFTAG_SAMPLESPERPIXEL)};
    const Size3 size{tagOf<std::uint32_t>(file, TIFFTAG_IMAGEWIDTH),
                     tagOf<std::uint32_t>(file, TIFFTAG_IMAGELENGTH), 1};
    checkSize(size);
    tags.pagePixels = voxelCount(size);

    for (bool isLast = false; !isLast;) {
        device.checkpoint(0);
        if ((tagOf<std::uint32_t>(file, TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) == 0) {
            directories_.push_back(TIFFCurrentDirOffset(file));
        }
        isLast = TIFFLastDirectory(file) != 0;
        if (hasCutTag_ || (!isLast && TIFFReadDirectory(file) == 0)) {
            throw damagedData();
        }
    }
    tags.pages = static_cast<int>(directories_.size());
    return tags;
}

// Past 4 GB ImageJ writes one directory, and all pages in a row behind the first.
Index TiffFile::turnTo(int page) {
    const bool hasDirectory = page < std::ssize(directories_);
    if (page < 0 || (!hasDirectory && directories_.size() != 1)) {
        throw Error("A page that its description names is missing.");
    }
    TIFF* file = handle();
    const std::uint64_t directory = directories_[hasDirectory ? page : 0];
    if (TIFFCurrentDirOffset(file) != directory && TIFFSetSubDirectory(file, directory) == 0) {
        throw damagedData();
    }
    if (hasDirectory) {
        return 0;
    }
    if (tagOf<std::uint16_t>(file, TIFFTAG_COMPRESSION) != COMPRESSION_NONE ||
        TIFFIsTiled(file) != 0 || tagOf<std::uint16_t>(file, TIFFTAG_SAMPLESPERPIXEL) != 1 ||
        tagOf<std::uint16_t>(file, TIFFTAG_BITSPERSAMPLE) % 8 != 0) {
        throw Error("A page that its description names is missing.");
    }
    return page * TIFFScanlineSize(file) * tagOf<std::uint32_t>(file, TIFFTAG_IMAGELENGTH);
}

PageFormat TiffFile::formatOf(int page) {
    TIFF* file = handle();
    const Index shift = turnTo(page);
    const int compression = tagOf<std::uint16_t>(file, TIFFTAG_COMPRESSION);
    PageFormat format{.width = tagOf<std::uint32_t>(file, TIFFTAG_IMAGEWIDTH),
                      .height = tagOf<std::uint32_t>(file, TIFFTAG_IMAGELENGTH),
                      .samples = tagOf<std::uint16_t>(file, TIFFTAG_SAMPLESPERPIXEL),
                      .bits = tagOf<std::uint16_t>(file, TIFFTAG_BITSPERSAMPLE),
                      .photometric =
                          tagOf<std::uint16_t>(file, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK)};
    checkSize({format.width, format.height, 1});
    if (tagOf<std::uint32_t>(file, TIFFTAG_IMAGEDEPTH) > 1) {
        throw Error("It keeps several slices in one page, which is not supported.");
    }
    if (TIFFIsCODECConfigured(compression) == 0) {
        throw Error(fmt::format("Its TIFF compression, number {}, is not supported.", compression));
    }
    const int kind = tagOf<std::uint16_t>(file, TIFFTAG_SAMPLEFORMAT);
    format.type = {kind == SAMPLEFORMAT_IEEEFP ? StoredType::Real
                   : kind == SAMPLEFORMAT_INT  ? StoredType::Signed
                                               : StoredType::Unsigned,
                   (format.bits + 7) / 8};
    const bool isPacked = format.bits % 8 != 0;
    if (kind > SAMPLEFORMAT_VOID ||
        !std::has_single_bit(static_cast<unsigned>(format.type.bytes)) || format.bits > 64 ||
        (isPacked && (format.bits > 16 || format.type.kind != StoredType::Unsigned)) ||
        (format.type.kind == StoredType::Real && format.bits < 32)) {
        throw Error("Its pixel type is not supported.");
    }
    std::uint16_t extras = 0;
    const std::uint16_t* meanings = nullptr;
    TIFFGetField(file, TIFFTAG_EXTRASAMPLES, &extras, &meanings);
    format.hasAlpha = extras == 1 && *meanings != EXTRASAMPLE_UNSPECIFIED;

    const std::uint64_t fileBytes = file_size(path_);
    double storedBits = 0;
    for (std::uint32_t i = 0;
         i < (TIFFIsTiled(file) != 0 ? TIFFNumberOfTiles(file) : TIFFNumberOfStrips(file)); ++i) {
        const std::uint64_t bytes = TIFFGetStrileByteCount(file, i);
        const std::uint64_t start = TIFFGetStrileOffset(file, i);
        if (bytes == 0 || bytes > fileBytes || start > fileBytes ||
            start + shift + bytes > fileBytes) {
            throw damagedData();
        }
        storedBits += 8.0 * static_cast<double>(bytes);
    }
    if (needsConversion(format.photometric)) {
        format = {format.width, format.height, 3, 8, {}, format.photometric};
    } else if (compression == COMPRESSION_NONE &&
               storedBits < static_cast<double>(format.width * format.height * format.samples *
                                                format.bits)) {
        throw damagedData();
    }
    return format;
}

void TiffFile::read(int page, const std::vector<std::byte*>& planes) {
    const PageFormat format = formatOf(page);
    const Index count = format.width * format.height;
    TIFF* file = handle();
    if (const Index shift = turnTo(page); shift > 0) {
        Payload(path_, static_cast<Index>(TIFFGetStrileOffset(file, 0)) + shift, false, {})
            .read(planes.front(), count * format.type.bytes);
        if (TIFFIsByteSwapped(file) != 0) {
            swapBytes(planes.front(), count * format.type.bytes, format.type);
        }
    } else if (needsConversion(format.photometric)) {
        const Buffer colours = Device().allocate<std::uint32_t>(count);
        if (TIFFReadRGBAImageOriented(file, format.width, format.height,
                                      colours.data<std::uint32_t>(), orientation(), 1) == 0) {
            throw Error("Its colours are damaged, or of a kind that is not supported.");
        }
        for (int part = 0; part < 3; ++part) {
            copySamples(colours.data<std::byte>(), part, 4, count, format, planes[part]);
        }
    } else {
        readBlocks(format, planes);
    }
}

// A block is a tile, or one row of a strip.
void TiffFile::readBlocks(const PageFormat& format, const std::vector<std::byte*>& planes) const {
    TIFF* file = handle();
    const bool isTiled = TIFFIsTiled(file) != 0;
    const Index width = isTiled ? tagOf<std::uint32_t>(file, TIFFTAG_TILEWIDTH) : format.width;
    const Index height = isTiled ? tagOf<std::uint32_t>(file, TIFFTAG_TILELENGTH) : 1;
    const Index rowBytes = isTiled ? TIFFTileRowSize(file) : TIFFScanlineSize(file);
    if (rowBytes < 1 || rowBytes > largestTileBytes / height) {
        throw Error("Its tiles are past the limit of 128 MB.");
    }
    std::vector<std::byte> block(rowBytes * height);
    const int together = tagOf<std::uint16_t>(file, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_CONTIG
                             ? format.samples
                             : 1;
    const auto readBlock = [&](Index x, Index y, int first) {
        if ((isTiled ? TIFFReadTile(file, block.data(), x, y, 0, first)
                     : TIFFReadScanline(file, block.data(), y, first)) < 0) {
            throw damagedData();
        }
        for (Index row = 0; row < std::min(height, format.height - y); ++row) {
            for (int sample = 0; sample < together; ++sample) {
                copySamples(&block[row * rowBytes], sample, together,
                            std::min(width, format.width - x), format,
                            planes[first + sample] +
                                ((y + row) * format.width + x) * format.type.bytes);
            }
        }
    };
    for (int first = 0; first < format.samples; first += together) {
        for (Index y = 0; y < format.height; y += height) {
            for (Index x = 0; x < format.width; x += width) {
                readBlock(x, y, first);
            }
        }
    }
}

int TiffFile::orientation() const {
    return tagOf<std::uint16_t>(handle(), TIFFTAG_ORIENTATION);
}

Palette TiffFile::palette() const {
    std::array<const std::uint16_t*, 3> parts{};
    if (TIFFGetField(handle(), TIFFTAG_COLORMAP, parts.data(), &parts[1], &parts[2]) == 0) {
        throw Error("Its palette is missing.");
    }
    Palette colours(1 << tagOf<std::uint16_t>(handle(), TIFFTAG_BITSPERSAMPLE));
    for (std::size_t i = 0; i < 3 * colours.size(); ++i) {
        colours[i / 3][i % 3] = parts.at(i % 3)[i / 3] >> 8;
    }
    return colours;
}

} // namespace voxcaliper::io
