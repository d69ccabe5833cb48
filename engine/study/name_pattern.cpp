#include "engine/study/name_pattern.h"

#include "engine/io/formats.h"

#include <fmt/format.h>

namespace voxcaliper {

NamePattern::NamePattern(const std::string& text) : names_(1) {
    for (std::size_t i = 0; i < text.size(); ++i) {
        Name& name = names_.back();
        if (text[i] == '/') {
            names_.emplace_back();
        } else if (text[i] != '{' && text[i] != '*') {
            (name.parts.empty() ? name.start : name.parts.back().after) += text[i];
        } else if (!name.parts.empty() && name.parts.back().after.empty()) {
            throw Error(
                fmt::format("In \"{}\", put what parts two fields between them, such as _.", text));
        } else if (name.parts.push_back({text[i] == '{'}); text[i] == '{') {
            const std::size_t end = text.find('}', i);
            addField(end == std::string::npos ? "" : text.substr(i + 1, end - i - 1));
            i = end;
        }
    }
    if (fields_.empty() && !text.empty()) {
        throw Error(fmt::format(
            "\"{}\" names no column. Put each name in braces, as in {{condition}}_{{well}}_*.",
            text));
    }
}

void NamePattern::addField(std::string name) {
    if (name.empty() || std::ranges::count(fields_, name) > 0) {
        throw Error("Each column from the file names needs a name of its own between { and }.");
    }
    fields_.push_back(std::move(name));
}

bool NamePattern::fits(const Name& name, std::string_view text, std::vector<std::string>& values) {
    if (!text.starts_with(name.start)) {
        return false;
    }
    text.remove_prefix(name.start.size());
    for (const Part& part : name.parts) {
        const std::size_t least = part.isField ? 1 : 0;
        const std::size_t end =
            &part == &name.parts.back() ? text.rfind(part.after) : text.find(part.after, least);
        if (end == std::string_view::npos || end < least) {
            return false;
        }
        if (part.isField) {
            values.emplace_back(text.substr(0, end));
        }
        text.remove_prefix(end + part.after.size());
    }
    return text.empty();
}

std::vector<std::string> NamePattern::valuesIn(const std::filesystem::path& path) const {
    std::vector<std::string> texts(path.begin(), path.end());
    if (texts.size() < names_.size()) {
        return {};
    }
    const std::string whole = texts.back();
    for (const std::size_t ending : {io::endingOf(path).text.size(), std::size_t{0}}) {
        texts.back() = whole.substr(0, whole.size() - ending);
        std::vector<std::string> values;
        if (std::ranges::equal(names_, texts | std::views::drop(texts.size() - names_.size()),
                               [&](const Name& name, const std::string& text) {
                                   return fits(name, text, values);
                               })) {
            return values;
        }
    }
    return {};
}

} // namespace voxcaliper
