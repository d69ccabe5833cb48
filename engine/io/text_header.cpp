#include "engine/io/text_header.h"

#include "engine/io/readers.h"

#include <fmt/format.h>

#include <charconv>
#include <cstring>
#include <fstream>

namespace voxcaliper::io {

namespace fs = std::filesystem;

namespace {

struct HeaderLine {
    std::string text;
    /// 0 at the end of the file.
    char end = 0;
};

/// Up to LF, CRLF or CR.
HeaderLine nextLine(std::istream& file) {
    constexpr std::size_t longestLine = 1 << 20;
    HeaderLine line;
    for (char letter = 0; line.text.size() < longestLine && file.get(letter); line.text += letter) {
        if (letter == '\n' || letter == '\r') {
            line.end =
                letter == '\r' && file.peek() == '\n' ? static_cast<char>(file.get()) : letter;
            break;
        }
    }
    return line;
}

std::string trimmed(std::string text) {
    text.erase(text.find_last_not_of(" \t") + 1);
    return text.erase(0, text.find_first_not_of(" \t"));
}

void refuseCommas(const TextHeader& header) {
    for (const char* key : {"spacings", "ElementSpacing", "ElementSize", "Offset", "Position",
                            "Origin", "TransformMatrix", "Rotation", "Orientation"}) {
        if (const std::string value = header.value({key});
            !value.starts_with('=') && value.find(',') != std::string::npos) {
            throw Error(fmt::format("Its field \"{}\" has a comma; write the numbers with decimal "
                                    "points, and with spaces between them.",
                                    key));
        }
    }
}

template <class T>
bool store(std::string_view word, char* target) {
    T value{};
    word.remove_prefix(word.starts_with('+') ? 1 : 0);
    auto [end, status] = std::from_chars(word.begin(), word.end(), value);
    if (end != word.end() && *end == '.') { // A whole number may be written as 3.0.
        end = std::find_if(end + 1, word.end(), [](char digit) { return digit != '0'; });
    }
    std::memcpy(target, &value, sizeof(T));
    return status == std::errc() && end == word.end();
}

auto storeFor(StoredType type) {
    if (type.kind == StoredType::Real) {
        return type.bytes == 4 ? store<float> : store<double>;
    }
    constexpr std::array bySign{std::array{store<std::uint8_t>, store<std::uint16_t>,
                                           store<std::uint32_t>, store<std::uint64_t>},
                                std::array{store<std::int8_t>, store<std::int16_t>,
                                           store<std::int32_t>, store<std::int64_t>}};
    return bySign.at(type.kind).at(std::countr_zero(static_cast<unsigned>(type.bytes)));
}

} // namespace

std::string TextHeader::value(std::initializer_list<const char*> keys) const {
    const auto* key = std::ranges::find_if(keys, [&](auto each) { return fields.contains(each); });
    return key == keys.end() ? "" : fields.at(*key);
}

std::string TextHeader::dataFile() const {
    const std::string name = value({"data file", "datafile", "ElementDataFile"});
    return name == "LOCAL" || name == "Local" || name == "local" ? "" : name;
}

TextHeader readTextHeader(const fs::path& path, bool isNrrd) {
    constexpr std::size_t longestHeader = 16 << 20;
    constexpr std::string_view byteOrderMark = "\xef\xbb\xbf";
    const char separator = isNrrd ? ':' : '=';
    TextHeader header;
    std::ifstream file(path, std::ios::binary);
    while (file && !header.fields.contains("ElementDataFile") &&
           header.tidied.size() < longestHeader) {
        const auto [typed, end] = nextLine(file);
        const bool isMarked = header.tidied.empty() && typed.starts_with(byteOrderMark);
        std::string line = trimmed(typed.substr(isMarked ? byteOrderMark.size() : 0));
        const bool isFreeText = line.starts_with('#') || line.find(":=") != std::string::npos;
        header.isUntidy |= isMarked || (end == 0 && !line.empty()) ||
                           (isNrrd ? line != typed && !isFreeText : end == '\r');
        if (const std::size_t mark = line.find(separator); mark != std::string::npos) {
            const bool hadDataFile = !header.dataFile().empty();
            header.fields[trimmed(line.substr(0, mark))] = trimmed(line.substr(mark + 1));
            if (const std::string name = header.dataFile();
                !hadDataFile && !name.empty() && !name.starts_with("LIST")) {
                line.replace(mark + 1, std::string::npos,
                             ' ' + (fs::absolute(path).parent_path() / name).string());
            }
        }
        header.tidied += line + '\n';
        // A NRRD header ends at a blank line; a MetaImage one may hold some.
        if (isNrrd && line.empty()) {
            break;
        }
    }
    header.bytes = file ? Index{file.tellg()} : static_cast<Index>(fs::file_size(path));
    // A copy elsewhere would lose a list's relative names.
    header.isUntidy &= !header.dataFile().starts_with("LIST") &&
                       !header.value({isNrrd ? "sizes" : "DimSize"}).empty();
    refuseCommas(header);
    return header;
}

void writeTidied(const TextHeader& header, const fs::path& path, const fs::path& copy) {
    std::ofstream output(copy, std::ios::binary);
    output << header.tidied;
    if (std::ifstream data(path, std::ios::binary);
        header.dataFile().empty() && data.seekg(header.bytes).peek() != EOF) {
        output << data.rdbuf();
    }
    if (output.close(); !output) {
        throw systemError();
    }
}

Buffer readTextValues(std::istream& text, Index count, StoredType type, const Device& device) {
    constexpr int longestWord = 1 << 20;
    const Buffer values = Device().allocateBytes(count * type.bytes);
    const auto storeAt = storeFor(type);
    Index done = 0;
    for (std::string words; text >> std::setw(longestWord) >> words;) {
        for (std::size_t begin = 0, end = 0; begin < words.size(); begin = end + 1) {
            end = std::min(words.find(',', begin), words.size());
            if (end == begin) {
                continue;
            }
            if (done == count) {
                throw Error(fmt::format("It has more values than the {} that its header states; a "
                                        "comma counts as a space, not as a decimal mark.",
                                        count));
            }
            if (!storeAt(std::string_view(words).substr(begin, end - begin),
                         values.data<char>() + done * type.bytes)) {
                throw Error(fmt::format(
                    "Its value number {} is not one that the header's type can hold.", done + 1));
            }
            if (++done % (1 << 16) == 0) {
                device.checkpoint(static_cast<double>(done) / static_cast<double>(count));
            }
        }
    }
    if (done < count) {
        throw damagedData();
    }
    return values;
}

} // namespace voxcaliper::io
