#include "engine/io/typed_text.h"

#include "engine/io/readers.h"

#include <fmt/printf.h>

#include <charconv>
#include <cstring>
#include <fstream>
#include <iomanip>

namespace voxcaliper::io {

namespace {

void refuseComma(const std::string& line, std::initializer_list<std::string_view> numberFields) {
    const std::string field = trimmed(line.substr(0, line.find_first_of(":=")));
    if (line.find(',') != std::string::npos && line.find(":=") == std::string::npos &&
        std::ranges::count(numberFields, inLowerCase(field)) > 0) {
        throw Error(fmt::format("Its field \"{}\" has a comma; write the numbers with decimal "
                                "points, and with spaces between them.",
                                field));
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

std::optional<std::string> nextTypedLine(std::istream& file) {
    constexpr std::size_t longestLine = 16 << 20;
    constexpr std::string_view byteOrderMark = "\xef\xbb\xbf";
    if (file.peek() == EOF) {
        return std::nullopt;
    }
    std::string line;
    char letter = 0;
    while (line.size() < longestLine && file.get(letter) && letter != '\n' && letter != '\r') {
        line += letter;
    }
    if (letter == '\r' && file.peek() == '\n') {
        file.ignore();
    }
    return trimmed(line.erase(0, line.starts_with(byteOrderMark) ? byteOrderMark.size() : 0));
}

TypedHeader readTypedHeader(const std::filesystem::path& path,
                            const std::function<bool(const std::string&)>& isLast,
                            std::initializer_list<std::string_view> numberFields) {
    constexpr std::size_t longestHeader = 64 << 20;
    TypedHeader header;
    std::ifstream file(path, std::ios::binary);
    while (const std::optional<std::string> line = nextTypedLine(file)) {
        refuseComma(*line, numberFields);
        header.text += line->starts_with('#') ? "" : *line + '\n';
        if (isLast(*line) || header.text.size() > longestHeader) {
            break;
        }
    }
    file.clear();
    header.bytes = file.tellg();
    return header;
}

std::string numberedName(const std::string& pattern, Index number) {
    try {
        return fmt::sprintf(pattern, number);
    } catch (const fmt::format_error&) {
        throw Error(fmt::format("The pattern of its data files, \"{}\", is not valid.", pattern));
    }
}

void readDecimals(std::istream& text, StoredType type, std::span<char> target,
                  const Device& device) {
    constexpr int longestWord = 1 << 20;
    const Index count = std::ssize(target) / type.bytes;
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
                         target.data() + done * type.bytes)) {
                throw Error(fmt::format("Its value number {} is not one that the header's type can "
                                        "hold; correct the value or the type.",
                                        done + 1));
            }
            if (++done % (1 << 16) == 0) {
                device.checkpoint(static_cast<double>(done) / static_cast<double>(count));
            }
        }
    }
    if (done < count) {
        throw damagedData();
    }
}

void readHexadecimals(std::istream& text, std::span<char> target, const Device& device) {
    for (std::size_t i = 0; i < target.size(); ++i) {
        std::array<char, 2> digits{};
        unsigned value = 0;
        text >> digits[0] >> digits[1];
        if (std::from_chars(digits.begin(), digits.end(), value, 16).ptr != digits.end()) {
            throw damagedData();
        }
        target[i] = static_cast<char>(value);
        if (i % (1 << 16) == 0) {
            device.checkpoint(static_cast<double>(i) / static_cast<double>(target.size()));
        }
    }
}

} // namespace voxcaliper::io
