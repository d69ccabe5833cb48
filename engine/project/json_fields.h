#pragma once

#include "engine/io/json.h"
#include "engine/project/fields.h"
#include "kernels/runtime/error.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

/// Turns the parts that fields.h lists into JSON, and back.
namespace voxcaliper::project_file {

/// JSON cannot hold text that is not UTF-8, such as a file name from an old disk. That is stored as
/// an object, with its bytes under this key.
constexpr const char* bytesKey = "bytes";

inline Json jsonOfText(const std::string& text) {
    return isUtf8(text) ? Json(text)
                        : Json{{bytesKey, std::vector<unsigned char>(text.begin(), text.end())}};
}

/// Through the links of its folder, because ".." does not lead back along one.
inline fs::path realPath(const fs::path& path) {
    fs::path whole = fs::absolute(path);
    whole = whole.has_filename() ? whole : whole.parent_path();
    return (fs::weakly_canonical(whole.parent_path()) / whole.filename()).lexically_normal();
}

struct FieldWriter {
    fs::path folder;
    Json object = Json::object();

    void operator()(const char* key, auto& member) {
        if (Json value = toJson(member); !value.is_null()) {
            object[key] = std::move(value);
        }
    }

    template <class T>
    Json toJson(T& value) const {
        if constexpr (std::is_arithmetic_v<T>) {
            return value;
        } else if constexpr (std::is_enum_v<T>) {
            return namesOf(value).at(static_cast<std::size_t>(value));
        } else if constexpr (std::is_same_v<T, std::string>) {
            return jsonOfText(value);
        } else if constexpr (std::is_same_v<T, ParamValue>) {
            return std::visit([this](auto& held) { return this->toJson(held); }, value);
        } else if constexpr (std::is_same_v<T, fs::path>) {
            return value.empty()
                       ? Json()
                       : jsonOfText(realPath(value).lexically_relative(folder).generic_string());
        } else if constexpr (requires { value.has_value(); }) {
            return value ? toJson(*value) : Json();
        } else if constexpr (requires { typename T::mapped_type; }) {
            FieldWriter entries{folder};
            for (auto& [key, entry] : value) {
                entries(key.c_str(), entry);
            }
            return entries.object;
        } else if constexpr (std::ranges::range<T>) {
            Json list = Json::array();
            for (auto& entry : value) {
                list.push_back(toJson(entry));
            }
            return list;
        } else {
            FieldWriter members{folder};
            fields(members, value);
            return members.object;
        }
    }
};

/// A key that is absent or null leaves its member at the default.
struct FieldReader {
    const fs::path& folder;
    const Json& json;
    /// Such as items[0].sources.
    std::string place;

    void operator()(const std::string& key, auto& member) const {
        expect(json.is_object(), "an object");
        if (const auto found = json.find(key); found != json.end() && !found->is_null()) {
            FieldReader{folder, *found, place.empty() ? key : place + '.' + key}.read(member);
        }
    }

    void expect(bool holds, std::string_view what) const {
        if (!holds) {
            throw Error(fmt::format("Its \"{}\" must be {}.", place, what));
        }
    }

    void read(bool& flag) const {
        expect(json.is_boolean(), "true or false");
        flag = json;
    }
    void read(int& count) const {
        expect(json.is_number_unsigned() && json <= std::numeric_limits<int>::max(),
               "a whole number from 0");
        count = json;
    }
    void read(Index& count) const {
        int small = 0;
        read(small);
        count = small;
    }
    void read(double& number) const {
        expect(json.is_number(), "a number");
        number = json;
    }
    void read(std::string& text) const {
        if (json.contains(bytesKey)) {
            std::vector<int> bytes;
            (*this)(bytesKey, bytes);
            expect(std::ranges::all_of(bytes, [](int byte) { return byte > 0 && byte < 256; }),
                   "bytes from 1 to 255");
            text.assign(bytes.begin(), bytes.end());
            return;
        }
        expect(json.is_string(), "text");
        text = json;
    }
    void read(fs::path& path) const {
        std::string text;
        read(text);
        path = text.empty() ? fs::path() : (folder / text).lexically_normal();
    }
    void read(ParamValue& value) const {
        value = json.is_boolean()                             ? ParamValue(false)
                : json.is_string() || json.contains(bytesKey) ? ParamValue("")
                                                              : ParamValue(0.0);
        std::visit([&](auto& held) { read(held); }, value);
    }

    template <class T>
    void read(T& value) const {
        if constexpr (requires { value.has_value(); }) {
            read(value.emplace());
        } else if constexpr (std::is_enum_v<T>) {
            const auto names = namesOf(value);
            const auto found =
                std::ranges::find_if(names, [&](const char* name) { return json == name; });
            expect(found != names.end(), fmt::format("one of {}", fmt::join(names, ", ")));
            value = static_cast<T>(found - names.begin());
        } else if constexpr (requires { typename T::mapped_type; }) {
            expect(json.is_object(), "an object");
            for (const auto& [key, entry] : json.items()) {
                if (!entry.is_null()) {
                    FieldReader{folder, entry, place + '.' + key}.read(value[key]);
                }
            }
        } else if constexpr (std::ranges::range<T>) {
            expect(json.is_array(), "a list");
            if constexpr (requires { value.resize(0); }) {
                value.resize(json.size());
            }
            expect(json.size() == value.size(), fmt::format("a list of {}", value.size()));
            for (std::size_t i = 0; i < value.size(); ++i) {
                FieldReader{folder, json[i], fmt::format("{}[{}]", place, i)}.read(value[i]);
            }
        } else {
            fields(*this, value);
        }
    }
};

} // namespace voxcaliper::project_file
