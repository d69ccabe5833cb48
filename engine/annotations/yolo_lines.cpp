#include "engine/annotations/yolo.h"
#include "engine/io/formats.h"
#include "engine/io/json.h"

#include <charconv>

namespace voxcaliper::yolo {

std::vector<std::string> linesOf(std::string_view text) {
    text.remove_prefix(text.starts_with("\xef\xbb\xbf") ? 3 : 0);
    std::vector<std::string> lines;
    while (!text.empty()) {
        std::string line(text.substr(0, text.find_first_of("\r\n")));
        text.remove_prefix(line.size());
        text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1));
        line.erase(line.find_last_not_of(" \t") + 1);
        lines.push_back(line.erase(0, line.find_first_not_of(" \t")));
    }
    return lines;
}

std::string textIn(const std::filesystem::path& path) {
    std::string text = readText(path);
    if (text.find('\0') != std::string::npos) {
        throw Error("It is not text in UTF-8. Save it with that encoding.");
    }
    return text;
}

bool isLabelFile(const std::filesystem::path& path) {
    const std::string name = path.filename().string();
    if (!io::hasEnding(path, ".txt") || name == namesFile || name.starts_with('.') ||
        name.starts_with("README")) {
        return false;
    }
    // An image may have one of these names too.
    constexpr std::array lists{"train", "val", "valid", "test", "labels", "names", "notes"};
    return std::ranges::count(lists, path.stem().string()) == 0 ||
           textIn(path).find_first_not_of("0123456789.+-eE \t\r\n\xef\xbb\xbf") ==
               std::string::npos;
}

Numbers numbersIn(const std::string& line) {
    Numbers numbers;
    for (std::size_t start = 0; (start = line.find_first_not_of(" \t", start)) < line.size();) {
        const std::size_t end = std::min(line.find_first_of(" \t", start), line.size());
        const auto [last, status] =
            std::from_chars(&line[start], &line[end], numbers.emplace_back());
        if (status != std::errc() || last != &line[end]) {
            throw Error("something other than numbers with decimal points, between spaces");
        }
        start = end;
    }
    return numbers;
}

kernels::Ring Entry::pixelsIn(const Size3& size) const {
    kernels::Ring pixels;
    for (const auto& [x, y] : points) {
        pixels.push_back({x * static_cast<double>(size[0]), y * static_cast<double>(size[1])});
    }
    return pixels;
}

Entry entryOf(const Numbers& line, const Layout& layout) {
    constexpr double mostClasses = 10'000;
    if (line.empty() || line[0] < 0 || line[0] >= mostClasses || line[0] != std::floor(line[0])) {
        throw Error("a class that is not a whole number from 0 to 9,999");
    }
    const Index count = std::ssize(line) - 1 - static_cast<Index>(layout.extras);
    const auto keypoints = static_cast<Index>(layout.keypointNumbers);
    if (keypoints > 0 && count != 4 && count != 4 + keypoints) {
        throw Error("a different number of keypoints from the rest of the data set");
    }
    if (keypoints == 0 && count % 2 != 0) {
        throw Error(layout.hasScore ? "no score after its coordinates, as save_conf=True writes it"
                                    : "an odd number of coordinates, or a score after them");
    }
    if (count < 4) {
        throw Error("fewer than four coordinates");
    }
    Entry entry{static_cast<std::size_t>(line[0])};
    if (layout.hasScore) {
        entry.score = line[layout.isScoreFirst ? 1 : 1 + count];
    }
    const auto shares =
        std::span(line).subspan(layout.isScoreFirst ? 2 : 1, keypoints > 0 ? 4 : count);
    // Some tools let shapes stick out a little.
    if (std::ranges::any_of(shares,
                            [](double at) { return std::isfinite(at) && (at < -1 || at > 2); })) {
        throw Error("coordinates that are not fractions of the image size, from 0 to 1");
    }
    for (std::size_t i = 0; i < shares.size(); i += 2) {
        entry.points.push_back({shares[i], shares[i + 1]});
    }
    return entry;
}

} // namespace voxcaliper::yolo
