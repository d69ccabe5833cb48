#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace voxcaliper {

/// Such as "{condition}/{well}_*". It stands for the end of a path, whose file's ending it may
/// leave out. A {field} takes as little as it can, and a * is a part that is not wanted.
class NamePattern {
public:
    /// Throws Error for a text with no field, or one that could be read in several ways. An empty
    /// one has no fields.
    explicit NamePattern(const std::string& text);

    const std::vector<std::string>& fields() const { return fields_; }
    /// One for each field; none where the path does not fit.
    std::vector<std::string> valuesIn(const std::filesystem::path& path) const;

private:
    /// A field or a *, and the text after it.
    struct Part {
        bool isField;
        std::string after;
    };
    struct Name {
        std::string start;
        std::vector<Part> parts;
    };

    void addField(std::string name);
    static bool fits(const Name& name, std::string_view text, std::vector<std::string>& values);

    std::vector<std::string> fields_;
    /// Of the folders and the file.
    std::vector<Name> names_;
};

} // namespace voxcaliper
