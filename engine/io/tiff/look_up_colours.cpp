#include "engine/io/tiff/look_up_colours.h"

#include <span>

namespace voxcaliper::io {

namespace look_up_colours {
namespace {

template <class T>
std::span<const T> listOf(TIFF* file, std::uint32_t tag, TIFFDataType type) {
    const TIFFField* field = TIFFFindField(file, tag, TIFF_ANY);
    std::uint32_t count = 0;
    const T* values = nullptr;
    const bool isThere = field != nullptr && TIFFFieldDataType(field) == type &&
                         TIFFFieldSetGetCountSize(field) == sizeof count &&
                         TIFFGetField(file, tag, &count, &values) != 0;
    return {values, isThere ? count : 0};
}

} // namespace
} // namespace look_up_colours

// One tag has the lengths of the other's parts. The first part names the kinds of the rest, each
// with how many there are, in the file's byte order.
std::vector<Rgb> lookUpColoursOf(TIFF* file) {
    using look_up_colours::listOf;
    constexpr std::uint32_t luts = 0x6c757473;
    constexpr std::size_t tableBytes = 768;
    const auto lengths = listOf<std::uint32_t>(file, 50838, TIFF_LONG);
    const auto bytes = listOf<std::uint8_t>(file, 50839, TIFF_BYTE);
    if (lengths.empty() || lengths[0] > bytes.size()) {
        return {};
    }
    const auto wordAt = [&](std::size_t at) {
        std::uint32_t word = 0;
        for (std::size_t i = 0; i < 4; ++i) {
            word = word << 8 | bytes[at + (TIFFIsBigEndian(file) != 0 ? i : 3 - i)];
        }
        return word;
    };
    std::vector<Rgb> colours;
    std::size_t part = 1;
    std::size_t start = lengths[0];
    for (std::size_t kind = 4; kind + 8 <= lengths[0]; kind += 8) {
        for (std::uint32_t i = 0; i < wordAt(kind + 4) && part < lengths.size(); ++i) {
            if (wordAt(kind) == luts && lengths[part] == tableBytes &&
                start + tableBytes <= bytes.size()) {
                colours.push_back({bytes[start + 255] / 255.0, bytes[start + 511] / 255.0,
                                   bytes[start + 767] / 255.0});
            }
            start += lengths[part++];
        }
    }
    const bool areAlike = std::ranges::adjacent_find(colours, std::not_equal_to()) == colours.end();
    return areAlike || std::ranges::count(colours, Rgb{}) > 0 ? std::vector<Rgb>() : colours;
}

} // namespace voxcaliper::io
