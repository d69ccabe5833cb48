#include "engine/annotations/names.h"

#include "engine/io/formats.h"
#include "engine/io/json.h"

#include <fmt/format.h>

#include <charconv>

namespace voxcaliper {

std::string classKeyOf(const std::string& name) {
    std::string key = name.substr(0, name.find_last_not_of(' ') + 1);
    key.erase(0, key.find_first_not_of(' '));
    if (key.size() > 2 && key.ends_with('.')) {
        key.pop_back();
    }
    std::ranges::replace(key, '_', ' ');
    for (char& letter : key) {
        const bool isCapital = key.size() > 1 && letter >= 'A' && letter <= 'Z';
        letter = isCapital ? static_cast<char>(letter - 'A' + 'a') : letter;
    }
    return key;
}

std::string spellingAmong(const Classes& classes, const std::string& name) {
    const std::vector<Category>& all = classes.categories;
    if (std::ranges::count(all, name, &Category::name) > 0) {
        return name;
    }
    const auto found = std::ranges::find(all, classKeyOf(name),
                                         [](const Category& own) { return classKeyOf(own.name); });
    return found == all.end() ? name : found->name;
}

std::string withBytesEscaped(const std::string& fileName) {
    if (isUtf8(fileName)) {
        return fileName;
    }
    std::string text;
    for (const char letter : fileName) {
        const auto byte = static_cast<unsigned char>(letter);
        text += byte < 0x80 ? std::string(1, letter) : fmt::format("%{:02X}", byte);
    }
    return text;
}

std::string withBytesRestored(const std::string& fileName) {
    std::string text;
    for (std::size_t i = 0; i < fileName.size(); ++i) {
        unsigned char byte = 0;
        if (fileName[i] == '%' && i + 2 < fileName.size()) {
            std::from_chars(&fileName[i + 1], &fileName[i + 3], byte, 16);
        }
        text += byte < 0x80 ? fileName[i] : static_cast<char>(byte);
        i += byte < 0x80 ? 0 : 2;
    }
    return text;
}

std::string stemOf(const std::string& fileName) {
    const std::filesystem::path name = fileName.substr(fileName.find_last_of("/\\") + 1);
    const std::size_t ending = io::endingOf(name).text.size();
    return ending > 0 ? name.string().substr(0, name.string().size() - ending)
                      : name.stem().string();
}

} // namespace voxcaliper
