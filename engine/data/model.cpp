#include "engine/data/model.h"

#include "engine/data/hash.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <fstream>

namespace voxcaliper {

struct Model::Contents {
    std::string name;
    std::string bytes;
    Texts texts;
    Arrays arrays;
};

namespace models {
namespace {

using Length = std::uint64_t;

constexpr const char* textsKey = "__metadata__";
constexpr const char* foreign = "It is not a Voxcaliper model.";
constexpr const char* damaged = "It is damaged or cut off. Copy or save it again.";

/// Of all that decides its results, in the order of the names.
std::string checksumOf(const Model::Texts& texts, const Model::Arrays& arrays) {
    std::string all;
    for (const auto& [key, text] : texts) {
        all += key == "format" || key == "credit" || key == "sha256" ? "" : text;
    }
    for (const auto& [key, array] : arrays) {
        all += array.bytes;
    }
    return sha256OfText(all);
}

void unpack(std::string_view bytes, Model::Texts& texts, Model::Arrays& arrays) {
    constexpr Length longestHeader = 1 << 20;
    Length length = 0;
    bytes.copy(reinterpret_cast<char*>(&length), sizeof(Length));
    if (bytes.size() <= sizeof(Length) || bytes[sizeof(Length)] != '{' || length > longestHeader) {
        throw Error(foreign);
    }
    try {
        const auto header = nlohmann::json::parse(bytes.substr(sizeof(Length), length));
        texts = header.value(textsKey, Model::Texts());
        if (!texts["format"].starts_with("voxcaliper ")) {
            throw Error(foreign);
        }
        const std::string_view data = bytes.substr(sizeof(Length) + length);
        for (const auto& [key, entry] : header.items()) {
            if (key != textsKey) {
                const auto [begin, end] = entry.at("data_offsets").get<std::array<Length, 2>>();
                arrays[key] = {entry.at("dtype"), std::string(data.substr(begin, end - begin))};
                // Arrays that overlap could take any amount of memory.
                length += arrays[key].bytes.size();
                if (length > bytes.size()) {
                    throw Error(damaged);
                }
            }
        }
    } catch (const nlohmann::json::exception&) {
        throw Error(damaged);
    } catch (const std::out_of_range&) {
        throw Error(damaged);
    }
    if (texts["sha256"] != checksumOf(texts, arrays)) {
        throw Error(damaged);
    }
}

std::string packed(const Model::Texts& texts, const Model::Arrays& arrays) {
    nlohmann::json header{{textsKey, texts}};
    std::string data;
    for (const auto& [key, array] : arrays) {
        header[key] = {{"dtype", array.type},
                       {"shape", {array.bytes.size() / (array.type == "I8" ? 1 : 4)}},
                       {"data_offsets", {data.size(), data.size() + array.bytes.size()}}};
        data += array.bytes;
    }
    std::string text = header.dump();
    text.append(-text.size() % sizeof(Length), ' ');
    const Length length = text.size();
    return std::string(reinterpret_cast<const char*>(&length), sizeof(Length)) + text + data;
}

} // namespace
} // namespace models

Model::Model(std::string name, std::string bytes) {
    Contents read{std::move(name), std::move(bytes)};
    models::unpack(read.bytes, read.texts, read.arrays);
    contents_ = std::make_shared<const Contents>(std::move(read));
}

Model::Model(const std::string& format, Texts texts, const Arrays& arrays) {

    texts["format"] = format;
    texts["sha256"] = models::checksumOf(texts, arrays);
    contents_ = std::make_shared<const Contents>("", models::packed(texts, arrays), texts, arrays);
}

const std::string& Model::name() const {
    return contents_->name;
}

const std::string& Model::bytes() const {
    return contents_->bytes;
}

const std::string& Model::text(const std::string& key) const {
    const auto found = contents_->texts.find(key);
    if (found == contents_->texts.end()) {
        throw Error(fmt::format("It lacks its \"{}\".", key));
    }
    return found->second;
}

const std::string& Model::bytesOf(const std::string& key, const std::string& type) const {
    const auto found = contents_->arrays.find(key);
    if (found == contents_->arrays.end() || found->second.type != type) {
        throw Error(fmt::format("It lacks an array \"{}\" of type {}.", key, type));
    }
    return found->second.bytes;
}

Error modelError(const std::string& name, const std::string& cause) {
    return Error{fmt::format("Cannot use \"{}\" as a model: {}", name, cause)};
}

Model readModel(const std::filesystem::path& path) {
    constexpr std::uintmax_t largest = 64 << 20;
    std::error_code failure;
    const std::uintmax_t size = std::filesystem::file_size(path, failure);
    try {
        if (failure) {
            throw Error(failure.message() + '.');
        }
        if (size > largest) {
            throw Error("It is past the limit of 64 MiB for a Voxcaliper model.");
        }
        std::string bytes(size, '\0');
        if (!std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes))) {
            throw Error("It cannot be read. Check its permissions.");
        }
        return {path.filename().string(), std::move(bytes)};
    } catch (const Error& error) {
        throw modelError(path.string(), error.what());
    }
}

} // namespace voxcaliper
