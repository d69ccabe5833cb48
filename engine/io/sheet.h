#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace voxcaliper {

/// A table in UTF-8 as spreadsheets save it: with commas, semicolons or tabs, either decimal mark,
/// empty rows, and titles above the header. Failures throw Error with the bare cause.
class Sheet {
public:
    struct Row {
        /// From 1.
        int line = 0;
        /// Trimmed; at least one for each heading, and more only where those have text.
        std::vector<std::string> cells;
    };

    static bool hasItsEnding(const std::filesystem::path& path);

    Sheet() = default;
    /// The header is the first row that `isHeader` accepts. `wanted` names its columns in an error.
    Sheet(std::string_view text, const std::function<bool(const Sheet&)>& isHeader,
          std::string_view wanted);

    const std::vector<std::string>& headings() const { return headings_; }
    const std::vector<Row>& rows() const { return rows_; }

    /// Its letters, in lower case, and its digits.
    static std::string keyOf(const std::string& heading);

    /// The first of these names, which are in lower case. Only a heading's letters and digits
    /// count.
    std::optional<std::size_t> column(const std::vector<std::string>& names) const;

    /// Row by row, with NaN for what is no number. Throws where the decimal mark is ambiguous.
    std::vector<double> numbersIn(const std::vector<std::size_t>& columns) const;

private:
    char decimalMarkOf(const std::vector<std::size_t>& columns) const;

    char separator_ = ',';
    std::vector<std::string> headings_;
    std::vector<Row> rows_;
};

} // namespace voxcaliper
