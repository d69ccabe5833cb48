#pragma once

#include "kernels/runtime/error.h"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <map>
#include <memory>
#include <vector>

namespace voxcaliper {

/// What training has made, such as a network's weights: named texts and arrays of numbers, never
/// code. Its file is a safetensors file with a checksum. Copies share the contents.
class Model {
public:
    struct Array {
        /// As safetensors names it.
        std::string type;
        std::string bytes;
    };
    using Texts = std::map<std::string, std::string>;
    using Arrays = std::map<std::string, Array>;

    /// Throws Error, with the cause, for bytes that are no whole model.
    Model(std::string name, std::string bytes);
    /// The texts must be UTF-8. It has no name.
    Model(const std::string& format, Texts texts, const Arrays& arrays);

    bool operator==(const Model& other) const {
        return name() == other.name() && checksum() == other.checksum();
    }

    /// That of its file.
    const std::string& name() const;
    const std::string& bytes() const;
    const std::string& format() const { return text("format"); }
    const std::string& checksum() const { return text("sha256"); }

    /// These throw Error where it has no such part.
    const std::string& text(const std::string& key) const;
    template <class T>
    std::vector<T> array(const std::string& key) const {
        const std::string& stored = bytesOf(key, typeName<T>());
        std::vector<T> values(stored.size() / sizeof(T));
        std::copy_n(stored.data(), values.size() * sizeof(T),
                    reinterpret_cast<char*>(values.data()));
        return values;
    }

    template <class T>
    static Array arrayOf(const std::vector<T>& values) {
        return {typeName<T>(),
                {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)}};
    }

private:
    template <class T>
    static constexpr const char* typeName() {
        static_assert(std::is_signed_v<T> && (sizeof(T) == 1 || sizeof(T) == 4));
        return std::is_floating_point_v<T> ? "F32" : sizeof(T) == 1 ? "I8" : "I32";
    }
    const std::string& bytesOf(const std::string& key, const std::string& type) const;

    struct Contents;
    std::shared_ptr<const Contents> contents_;
};

constexpr std::string_view modelEnding = ".voxmodel";

/// Throws Error, naming the file and the cause.
Model readModel(const std::filesystem::path& path);

/// Likewise for one that was read, but cannot be used.
Error modelError(const std::string& name, const std::string& cause);

} // namespace voxcaliper
