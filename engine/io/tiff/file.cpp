#include "engine/io/tiff/file.h"

#include "engine/data/chunks.h"
#include "engine/io/readers.h"
#include "engine/io/tiff/tags.h"

#include "engine/io/tiff/look_up_colours.h"
#include <fmt/format.h>

#include <ranges>
#include <utility>

namespace voxcaliper::io {

Index TiffFile::Input::read(char* target, Index wanted) {
    file.clear();
    const Index count = file.seekg(position).read(target, wanted).gcount();
    try {
        // A page far ahead would have the digest read all before it, with no way to cancel.
        if (constexpr Index longestGap = Index{64} << 20;
            digest != nullptr && position - digest->hashedBytes() < longestGap) {
            digest->add(position, std::span(target, count), {});
        }
    } catch (const Error&) {
        return -1;
    }
    position += count;
    return count;
}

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
    if (*mode == 'r') {
        input_.file.rdbuf()->pubsetbuf(nullptr, 0);
        input_.file.open(path, std::ios::binary | std::ios::ate);
        input_.bytes = input_.file.tellg();
        const auto read = [](void* input, void* target, tmsize_t bytes) -> tmsize_t {
            return static_cast<Input*>(input)->read(static_cast<char*>(target), bytes);
        };
        const auto seek = [](void* own, toff_t offset, int from) {
            Input& input = *static_cast<Input*>(own);
            offset += from == SEEK_SET ? 0 : from == SEEK_CUR ? input.position : input.bytes;
            input.position = static_cast<Index>(offset);
            return offset;
        };
        const auto size = [](void* input) -> toff_t { return static_cast<Input*>(input)->bytes; };
        handle_.reset(TIFFClientOpenExt(
            path.c_str(), mode, &input_, read,
            [](void*, void*, tmsize_t) -> tmsize_t { return -1; }, seek, [](void*) { return 0; },
            size, nullptr, nullptr, options.get()));
    } else {
        handle_.reset(TIFFOpenExt(path.c_str(), mode, options.get()));
    }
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
    checkChunkedSize(size);
    tags.pagePixels = voxelCount(size);
    tags.lookUpColours = lookUpColoursOf(file);
    const int unit = tagOf<std::uint16_t>(file, TIFFTAG_RESOLUTIONUNIT);
    if (unit != RESUNIT_NONE && tags.resolution[0] > 0) {
        tags.resolutionUnit =
            unit == RESUNIT_CENTIMETER ? ResolutionUnit::Centimetre : ResolutionUnit::Inch;
    }
    const std::uint64_t start = TIFFGetStrileOffset(file, 0);
    const std::uint64_t room = file_size(path_) - std::min<std::uint64_t>(start, file_size(path_));
    if (const std::uint64_t bytes = plainPageBytes();
        bytes > 0 && TIFFLastDirectory(file) != 0 && room > bytes &&
        (TIFFCurrentDirOffset(file) < start || TIFFCurrentDirOffset(file) >= start + 2 * bytes)) {
        tags.pagesInRow = static_cast<int>(std::min<std::uint64_t>(room / bytes, INT32_MAX));
    }

    for (bool isLast = false; !isLast;) {
        device.checkpoint(0);
        if ((tagOf<std::uint32_t>(file, TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) == 0) {
            pages_.push_back(static_cast<int>(directories_.size()));
        }
        directories_.push_back(TIFFCurrentDirOffset(file));
        isLast = TIFFLastDirectory(file) != 0;
        if (hasCutTag_ || (!isLast && TIFFReadDirectory(file) == 0)) {
            throw damagedData();
        }
    }
    tags.pages = static_cast<int>(pages_.size());
    return tags;
}

Index TiffFile::plainPageBytes() const {
    TIFF* file = handle();
    if (tagOf<std::uint16_t>(file, TIFFTAG_COMPRESSION) != COMPRESSION_NONE ||
        TIFFIsTiled(file) != 0 || tagOf<std::uint16_t>(file, TIFFTAG_BITSPERSAMPLE) % 8 != 0 ||
        needsConversion(tagOf<std::uint16_t>(file, TIFFTAG_PHOTOMETRIC))) {
        return 0;
    }
    const Index planes =
        isInterleaved(file) ? 1 : tagOf<std::uint16_t>(file, TIFFTAG_SAMPLESPERPIXEL);
    return planes * TIFFScanlineSize(file) * tagOf<std::uint32_t>(file, TIFFTAG_IMAGELENGTH);
}

Index TiffFile::turnTo(TiffPage page) {
    const auto missing = [] {
        return Error(
            "A page that its description names is missing; copy or export the file again.");
    };
    const bool isNamed = page.directory >= 0 && page.number == 0;
    const Index place = std::ranges::upper_bound(pages_, page.directory) - pages_.begin() +
                        page.number - (page.directory >= 0 ? 1 : 0);
    const bool isInRow = directories_.size() == 1 && place > 0;
    if (page.number < 0 || page.directory >= std::ssize(directories_) ||
        (!isNamed && !isInRow && place >= std::ssize(pages_))) {
        throw missing();
    }
    const std::uint64_t directory = directories_[isNamed   ? page.directory
                                                 : isInRow ? 0
                                                           : pages_[place]];
    turnTo(directory);
    if (isInRow && plainPageBytes() == 0) {
        throw missing();
    }
    return isInRow ? place * plainPageBytes() : 0;
}

void TiffFile::turnTo(std::uint64_t directory) const {
    if (TIFFCurrentDirOffset(handle()) != directory &&
        TIFFSetSubDirectory(handle(), directory) == 0) {
        throw damagedData();
    }
}

// OME-TIFF keeps reduced copies below their page, and slide scanners after it.
std::vector<TiffFile::Level> TiffFile::levelsOf(TiffPage page) {
    constexpr std::size_t mostLevels = 32;
    if (turnTo(page) > 0) {
        return {};
    }
    const PageFormat finest = currentFormat(0);
    std::vector<Level> levels{{TIFFCurrentDirOffset(handle()), {finest.width, finest.height, 1}}};
    std::uint16_t count = 0;
    const std::uint64_t* below = nullptr;
    TIFFGetField(handle(), TIFFTAG_SUBIFD, &count, &below);
    std::vector<std::uint64_t> others(below, below + count);
    others = others.empty() && pages_.size() == 1 ? directories_ : others;
    for (const std::uint64_t directory : others | std::views::take(mostLevels)) {
        PageFormat own;
        try {
            turnTo(directory);
            own = currentFormat(0);
        } catch (const Error&) {
            continue; // The page itself does not need it.
        }
        const Size3 size{std::exchange(own.width, finest.width),
                         std::exchange(own.height, finest.height), 1};
        // A slide's label has another shape.
        const bool hasItsShape = std::abs(size[0] * finest.height - size[1] * finest.width) <=
                                 2 * (finest.width + finest.height);
        if (own == finest && hasItsShape && size[0] < levels.back().size[0]) {
            levels.push_back({directory, size});
        }
    }
    return levels;
}

PageFormat TiffFile::formatOf(TiffPage page) {
    return currentFormat(turnTo(page));
}

PageFormat TiffFile::currentFormat(Index shift) {
    TIFF* file = handle();
    const int compression = tagOf<std::uint16_t>(file, TIFFTAG_COMPRESSION);
    PageFormat format{.width = tagOf<std::uint32_t>(file, TIFFTAG_IMAGEWIDTH),
                      .height = tagOf<std::uint32_t>(file, TIFFTAG_IMAGELENGTH),
                      .samples = tagOf<std::uint16_t>(file, TIFFTAG_SAMPLESPERPIXEL),
                      .bits = tagOf<std::uint16_t>(file, TIFFTAG_BITSPERSAMPLE),
                      .photometric =
                          tagOf<std::uint16_t>(file, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK)};
    checkChunkedSize({format.width, format.height, 1});
    if (tagOf<std::uint32_t>(file, TIFFTAG_IMAGEDEPTH) > 1) {
        throw Error("It keeps several slices in one page, which is not supported; save it with one "
                    "slice a page.");
    }
    if (TIFFIsCODECConfigured(compression) == 0) {
        throw Error(fmt::format("Its TIFF compression, number {}, is not supported; save it "
                                "uncompressed, or with LZW or Deflate.",
                                compression));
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
        (format.type.kind == StoredType::Real && format.bits < 16)) {
        throw Error(
            "Its pixel type is not supported; save it as grey or RGB values of 8, 16 or 32 bits.");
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
        if ((bytes == 0 && !isSparse(file, i)) || bytes > fileBytes || start > fileBytes ||
            start + shift + bytes > fileBytes) {
            throw damagedData();
        }
        storedBits += 8.0 * static_cast<double>(bytes);
    }
    if (needsConversion(format.photometric)) {
        format = {format.width, format.height, 3, 8, {}, format.photometric};
    } else if (compression == COMPRESSION_NONE && TIFFIsTiled(file) == 0 &&
               storedBits < static_cast<double>(format.width * format.height * format.samples *
                                                format.bits)) {
        throw damagedData();
    }
    return format;
}

Index TiffFile::offsetOf(TiffPage page) {
    const Index shift = turnTo(page);
    return static_cast<Index>(TIFFGetStrileOffset(handle(), 0)) + shift;
}

int TiffFile::orientation() const {
    return tagOf<std::uint16_t>(handle(), TIFFTAG_ORIENTATION);
}

Palette TiffFile::palette() const {
    std::array<const std::uint16_t*, 3> parts{};
    if (TIFFGetField(handle(), TIFFTAG_COLORMAP, parts.data(), &parts[1], &parts[2]) == 0) {
        throw Error("Its palette is missing; copy or export the file again.");
    }
    Palette colours(1 << tagOf<std::uint16_t>(handle(), TIFFTAG_BITSPERSAMPLE));
    for (std::size_t i = 0; i < 3 * colours.size(); ++i) {
        colours[i / 3][i % 3] = parts.at(i % 3)[i / 3] >> 8;
    }
    return colours;
}

} // namespace voxcaliper::io
