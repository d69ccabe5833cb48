#include "engine/io/sheet.h"

#include "engine/io/formats.h"

#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <utility>

namespace voxcaliper {

namespace csv {
namespace {

constexpr std::string_view digits = "0123456789";

std::string trimmed(std::string text) {
    for (std::size_t before = 0; std::exchange(before, text.size()) != text.size();) {
        for (const std::string_view space : {" ", "\t", "\u00a0"}) {
            text.erase(0, text.starts_with(space) ? space.size() : 0);
            text.resize(text.size() - (text.ends_with(space) ? space.size() : 0));
        }
    }
    return text;
}

/// RFC 4180's rows, with any line ending.
class RowReader {
public:
    RowReader(std::string_view text, char separator) : text_(text), separator_(separator) {}

    bool isAtEnd() const { return text_.empty(); }
    /// The line of a quote that never closes, or 0.
    int openQuote() const { return openQuote_; }

    /// Without its empty last cells.
    Sheet::Row next() {
        Sheet::Row row{line_};
        do {
            row.cells.push_back(trimmed(cell()));
        } while (take({&separator_, 1}));
        if (take("\r\n") || take("\n") || take("\r")) {
            ++line_;
        }
        while (!row.cells.empty() && row.cells.back().empty()) {
            row.cells.pop_back();
        }
        return row;
    }

private:
    bool take(std::string_view letters) {
        const bool isNext = text_.starts_with(letters);
        text_.remove_prefix(isNext ? letters.size() : 0);
        return isNext;
    }

    std::string_view takeUntil(std::string_view stops) {
        const std::string_view taken = text_.substr(0, text_.find_first_of(stops));
        text_.remove_prefix(taken.size());
        return taken;
    }

    std::string cell() {
        std::string text;
        while (take(" ")) {
        }
        for (bool isQuoted = take("\""); isQuoted;) {
            text += takeUntil("\"");
            openQuote_ = take("\"") ? 0 : line_;
            isQuoted = take("\"");
            text += isQuoted ? "\"" : "";
        }
        line_ += static_cast<int>(std::ranges::count(text, '\n'));
        return text += takeUntil(std::string{separator_, '\r', '\n'});
    }

    std::string_view text_;
    char separator_;
    int line_ = 1;
    int openQuote_ = 0;
};

/// Whether the text is 1,234 or 12,345,678, with that mark.
bool isGrouped(std::string_view text, char mark) {
    text.remove_prefix(text.starts_with('-') || text.starts_with('+') ? 1 : 0);
    for (std::size_t i = 0; i < text.size(); ++i) {
        if ((text.size() - i) % 4 == 0 ? text[i] != mark || i == 0
                                       : digits.find(text[i]) == std::string_view::npos) {
            return false;
        }
    }
    return text.size() > 4 && text.front() != '0';
}

double numberOf(std::string text, char mark) {
    const char other = mark == '.' ? ',' : '.';
    if (text.starts_with("\u2212")) {
        text.replace(0, std::string_view("\u2212").size(), "-");
    }
    for (const std::string_view space : {" ", "\u00a0", "\u202f"}) {
        for (std::size_t at = 0; (at = text.find(space)) != std::string::npos;) {
            text.replace(at, space.size(), 1, other); // These can only part thousands.
        }
    }
    if (isGrouped(text.substr(0, text.find(mark)), other)) {
        std::erase(text, other);
    }
    if (text.find(other) != std::string::npos) {
        return NAN;
    }
    std::ranges::replace(text, ',', '.');
    double number = 0;
    const char* first = text.data() + (text.starts_with('+') && !text.starts_with("+-") ? 1 : 0);
    const auto [end, status] = std::from_chars(first, text.data() + text.size(), number);
    return status == std::errc() && end == text.data() + text.size() ? number : NAN;
}

} // namespace
} // namespace csv

bool Sheet::hasItsEnding(const std::filesystem::path& path) {
    return io::hasEnding(path, ".csv") || io::hasEnding(path, ".tsv");
}

Sheet::Sheet(std::string_view text, const std::function<bool(const Sheet&)>& isHeader,
             std::string_view wanted) {
    constexpr int mostTitleRows = 50;
    constexpr std::size_t mostColumns = 1000;
    if (text.find('\0') != std::string_view::npos) {
        throw Error("It is not text in UTF-8; save it as CSV UTF-8.");
    }
    text.remove_prefix(text.starts_with("\xef\xbb\xbf") ? 3 : 0);
    for (const char separator : {',', ';', '\t'}) {
        separator_ = separator;
        csv::RowReader reader(text, separator);
        bool isFound = false;
        for (int row = 0; row <= mostTitleRows && !isFound && !reader.isAtEnd(); ++row) {
            headings_ = reader.next().cells;
            isFound = headings_.size() <= mostColumns && isHeader(*this);
        }
        while (isFound && !reader.isAtEnd()) {
            if (Row row = reader.next(); !row.cells.empty()) {
                row.cells.resize(std::max(row.cells.size(), headings_.size()));
                rows_.push_back(std::move(row));
            }
        }
        if (isFound && reader.openQuote() > 0) {
            throw Error(fmt::format("A quote in line {} is never closed; add the closing quote.",
                                    reader.openQuote()));
        }
        if (isFound) {
            return;
        }
    }
    throw Error(fmt::format("It has no header with the columns {}.", wanted));
}

std::string Sheet::keyOf(const std::string& heading) {
    std::string key;
    for (const char letter : heading) {
        const auto lower = static_cast<char>(letter | ('a' - 'A'));
        const bool isLetter = lower >= 'a' && lower <= 'z';
        if (isLetter || csv::digits.find(letter) != std::string_view::npos) {
            key += lower;
        }
    }
    return key;
}

std::optional<std::size_t> Sheet::column(const std::vector<std::string>& names) const {
    for (const std::string& name : names) {
        if (const auto found = std::ranges::find(headings_, name, keyOf);
            found != headings_.end()) {
            return found - headings_.begin();
        }
    }
    return std::nullopt;
}

// A number that only one of the two marks can read tells which it is.
char Sheet::decimalMarkOf(const std::vector<std::size_t>& columns) const {
    std::string withPoint;
    std::string withComma;
    std::string withEither;
    for (const Row& row : rows_) {
        for (const std::size_t column : columns) {
            const std::string& text = row.cells[column];
            const double byPoint = csv::numberOf(text, '.');
            const double byComma = csv::numberOf(text, ',');
            std::string& example = std::isnan(byComma)   ? withPoint
                                   : std::isnan(byPoint) ? withComma
                                                         : withEither;
            if (example.empty() && byPoint != byComma && !std::isnan(std::fmin(byPoint, byComma))) {
                example = fmt::format("\"{}\" in line {}", text, row.line);
            }
        }
    }
    if (!withPoint.empty() && !withComma.empty()) {
        throw Error(fmt::format(
            "It has both decimal marks, as {} and {}; use either points or commas throughout.",
            withPoint, withComma));
    }
    const bool isUsual = separator_ == ',' && withEither.find(',') == std::string::npos;
    if (withPoint.empty() && withComma.empty() && !withEither.empty() && !isUsual) {
        throw Error(fmt::format("The mark in {} could be a decimal mark or a thousands separator; "
                                "save the file with commas between cells and decimal points.",
                                withEither));
    }
    return withComma.empty() ? '.' : ',';
}

std::vector<double> Sheet::numbersIn(const std::vector<std::size_t>& columns) const {
    const char mark = decimalMarkOf(columns);
    std::vector<double> numbers;
    for (const Row& row : rows_) {
        for (const std::size_t column : columns) {
            numbers.push_back(csv::numberOf(row.cells[column], mark));
        }
    }
    return numbers;
}

} // namespace voxcaliper
