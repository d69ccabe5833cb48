#include "engine/io/formats.h"
#include "engine/io/slice_folder.h"

#include <fmt/format.h>

#include "engine/data/text.h"
#include <charconv>
#include <numeric>
#include <set>

namespace voxcaliper::io {

namespace fs = std::filesystem;

namespace {

/// Text, and the digits that follow it.
struct NamePart {
    std::string text;
    std::string digits;
    /// Whether the digits tell its series, in place of its slice.
    bool staysInPattern = false;

    bool follows(std::initializer_list<std::string_view> words) const {
        return std::ranges::count(words, inLowerCase(text.substr(text.find_last_of(" _-.") + 1))) >
               0;
    }
    bool isTime() const {
        const NamePart word{text.substr(0, text.find_last_not_of(" _-") + 1)};
        return !digits.empty() && word.follows({"t", "tp", "time", "timepoint"});
    }
    bool isChannelOrTime() const { return follows({"c", "ch", "channel", "w", "t"}); }
};

struct NumberedName {
    fs::path path;
    /// The last has the ending, and no digits.
    std::vector<NamePart> parts;

    std::string pattern() const {
        std::string pattern;
        for (const NamePart& part : parts) {
            pattern += part.text + (part.staysInPattern || part.digits.empty() ? part.digits : "#");
        }
        return pattern;
    }
    std::vector<double> numbers() const {
        std::vector<double> numbers;
        for (const auto& [text, digits, staysInPattern] : parts) {
            if (!staysInPattern && !digits.empty()) {
                std::from_chars(digits.data(), digits.data() + digits.size(),
                                numbers.emplace_back());
            }
        }
        return numbers;
    }
};

/// Beside a z number, those of a channel or time point stay in the pattern.
NumberedName splitName(const fs::path& path, const std::string& ending) {
    constexpr std::string_view digits = "0123456789";
    std::string name = path.filename().string();
    name.resize(name.size() - ending.size());
    std::vector<NamePart> parts;
    std::size_t done = 0;
    for (std::size_t first = 0; (first = name.find_first_of(digits, done)) != std::string::npos;) {
        const std::size_t end = std::min(name.find_first_not_of(digits, first), name.size());
        parts.push_back({name.substr(done, first - done), name.substr(first, end - first)});
        done = end;
    }
    const bool hasZ = std::ranges::any_of(parts, [](auto& part) { return part.follows({"z"}); });
    for (NamePart& part : parts) {
        part.staysInPattern = hasZ && part.isChannelOrTime();
    }
    parts.push_back({name.substr(done) + ending});
    return {path, parts};
}

std::map<std::string, NumberedFiles> groupedByPattern(const std::vector<NumberedName>& names) {
    std::map<std::string, NumberedFiles> groups;
    for (const NumberedName& name : names) {
        NumberedFiles& group = groups[name.pattern()];
        group.pattern = name.pattern();
        group.files.emplace(name.numbers(), name.path);
    }
    return groups;
}

/// Names of one pattern may run through their slices again for each well or channel, which then
/// makes a series of its own.
std::map<std::string, NumberedFiles> seriesOfPattern(const std::vector<NumberedName>& names) {
    const std::vector<NamePart>& model = names.front().parts;
    std::vector<std::size_t> varying;
    std::vector<std::size_t> counts(model.size());
    for (std::size_t i = 0; i < model.size(); ++i) {
        std::set<std::string> seen;
        for (const NumberedName& name : names) {
            seen.insert(name.parts.at(i).digits);
        }
        counts[i] = seen.size();
        if (seen.size() > 1) {
            varying.push_back(i);
        }
    }
    const auto isFraction = [&](std::size_t i) { return model[i].text == "."; };
    if (varying.size() < 2 || std::ranges::any_of(varying, isFraction)) {
        return groupedByPattern(names);
    }
    const std::size_t slice = std::ranges::max(varying, {}, [&](std::size_t i) {
        return std::tuple(model[i].follows({"z", "slice"}), !model[i].isChannelOrTime(), counts[i],
                          i);
    });
    std::vector<NumberedName> apart = names;
    for (NumberedName& name : apart) {
        for (const std::size_t i : varying) {
            name.parts[i].staysInPattern = i != slice;
        }
    }
    const std::map<std::string, NumberedFiles> groups = groupedByPattern(apart);
    const bool isGrid = std::ranges::all_of(groups, [&](const auto& group) {
        const auto& files = group.second.files;
        return files.size() > 1 &&
               files.begin()->first == groups.begin()->second.files.begin()->first;
    });
    return isGrid ? groups : groupedByPattern(names);
}

/// Its pattern, and its time and slice. The part at `time` counts the time.
std::pair<std::string, std::vector<double>> placeInLapse(const NumberedName& name,
                                                         std::size_t time) {
    std::string pattern;
    std::vector<double> numbers(2);
    for (std::size_t i = 0; i < name.parts.size(); ++i) {
        const NamePart& part = name.parts[i];
        const bool isSlice = !part.digits.empty() && part.follows({"z", "slice"});
        pattern += part.text + (i == time ? std::string(timeMark) : isSlice ? "#" : part.digits);
        if (i == time || isSlice) {
            std::from_chars(part.digits.data(), part.digits.data() + part.digits.size(),
                            numbers[isSlice ? 1 : 0]);
        }
    }
    return {pattern, numbers};
}

/// Of names with one pattern; none where they do not count the time. Every other number that
/// differs, such as a well's, makes a series of its own.
std::vector<NumberedFiles> timeLapsesOf(const std::vector<NumberedName>& names) {
    const std::vector<NamePart>& model = names.front().parts;
    std::vector<bool> differs(model.size());
    for (const NumberedName& name : names) {
        for (std::size_t i = 0; i < model.size(); ++i) {
            differs[i] = differs[i] || name.parts[i].digits != model[i].digits;
        }
    }
    const auto places = std::views::iota(std::size_t{0}, model.size());
    const std::size_t time =
        std::ranges::find_if(places,
                             [&](std::size_t i) { return model[i].isTime() && differs[i]; }) -
        places.begin();
    const auto isUnnamed = [&](std::size_t i) {
        return i != time && differs[i] &&
               model[i].text.find_first_not_of(" _-.") == std::string::npos;
    };
    // T1 and T2 are kinds of MRI.
    const auto isContrast = [&](const NumberedName& name) {
        return name.parts[time].digits == "1" || name.parts[time].digits == "2";
    };
    if (time == model.size() || std::ranges::any_of(places, isUnnamed) ||
        (model[time].text.ends_with('T') && std::ranges::all_of(names, isContrast))) {
        return {};
    }
    std::map<std::string, NumberedFiles> lapses;
    for (const NumberedName& name : names) {
        const auto [pattern, numbers] = placeInLapse(name, time);
        lapses[pattern].pattern = pattern;
        lapses[pattern].files.emplace(numbers, name.path);
    }
    const auto all = lapses | std::views::values;
    return {all.begin(), all.end()};
}

/// The first number of each name that is not the same in all.
std::vector<Index> sliceNumbersOf(const NumberedFiles& group) {
    const std::vector<double>& first = group.files.begin()->first;
    const auto varying =
        std::ranges::mismatch(first, group.files.rbegin()->first).in1 - first.begin();
    std::vector<Index> numbers;
    for (auto file = group.files.begin(); file != group.files.end(); ++file) {
        if (const auto next = std::next(file);
            next != group.files.end() && next->first == file->first) {
            throw Error(fmt::format(
                "\"{}\" and \"{}\" in it have the same number; rename or remove one of them.",
                file->second.filename().string(), next->second.filename().string()));
        }
        numbers.push_back(static_cast<Index>(std::min(file->first.at(varying), 1e18)));
    }
    return numbers;
}

} // namespace

std::vector<NumberedFiles> findNumberedFiles(const fs::path& folder, const std::string& wanted) {
    std::map<std::vector<std::string>, std::vector<NumberedName>> byTexts;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
        const Ending ending = endingOf(entry.path());
        if (ending.format != nullptr && ending.format->isReadable() &&
            ending.format->id != FormatId::Dicom &&
            !entry.path().filename().native().starts_with('.') && entry.is_regular_file()) {
            const NumberedName name = splitName(entry.path(), ending.text);
            std::vector<std::string> texts(name.parts.size());
            std::ranges::transform(name.parts, texts.begin(), &NamePart::text);
            byTexts[texts].push_back(name);
        }
    }
    std::vector<NumberedFiles> all;
    std::map<std::pair<std::string, std::size_t>, std::vector<NumberedName>> alike;
    for (const std::vector<NumberedName>& names : byTexts | std::views::values) {
        const auto lapses = wanted.empty() || namesTimeLapse(wanted) ? timeLapsesOf(names)
                                                                     : std::vector<NumberedFiles>();
        std::ranges::copy_if(lapses, std::back_inserter(all),
                             [](const NumberedFiles& own) { return own.files.size() > 1; });
        for (const NumberedName& name : names) {
            if (lapses.empty() && !name.numbers().empty()) {
                alike[{name.pattern(), name.parts.size()}].push_back(name);
            }
        }
    }
    for (const auto& [key, names] : alike) {
        for (auto& [pattern, group] : seriesOfPattern(names)) {
            if (group.files.size() > 1) {
                all.push_back(std::move(group));
            }
        }
    }
    std::ranges::stable_sort(all, std::greater{},
                             [](const auto& group) { return group.files.size(); });
    return all;
}

std::vector<NumberedFiles> timePointsOf(const NumberedFiles& lapse, const Answers& answers,
                                        std::vector<std::string>& notices) {
    std::vector<NumberedFiles> frames;
    std::vector<double> times;
    for (const auto& [numbers, path] : lapse.files) {
        if (times.empty() || times.back() != numbers[0]) {
            times.push_back(numbers[0]);
            frames.push_back({lapse.pattern});
        }
        frames.back().files.emplace(std::vector{numbers[1]}, path);
    }
    const auto nameAt = [&](std::size_t i) {
        return frames[i].files.begin()->second.filename().string();
    };
    for (std::size_t i = 1; i < frames.size(); ++i) {
        if (frames[i].files.size() != frames[0].files.size()) {
            throw Error(fmt::format("The time point of \"{}\" has {} files, and the first has {}. "
                                    "Add the missing ones, or remove that time point.",
                                    nameAt(i), frames[i].files.size(), frames[0].files.size()));
        }
        if (times[i] - times[i - 1] == times[1] - times[0]) {
            continue;
        }
        if (settle(
                answers, gapsDoubt(),
                fmt::format(
                    "Its time points are unevenly numbered, as at \"{}\", so some may be missing.",
                    nameAt(i))) != "close") {
            throw Error("Missing time points cannot be interpolated. Close the gaps instead "
                        "(--gaps close).");
        }
        addNotices(
            notices,
            {"The gaps between its time points were closed, so speeds across them are too high."});
    }
    return frames;
}

std::vector<Index> placesOf(const NumberedFiles& group, const Answers& answers,
                            std::vector<std::string>& notices) {
    std::vector<Index> places = sliceNumbersOf(group);
    const Index first = places.front();
    Index step = 0;
    for (const Index number : places) {
        step = std::gcd(step, number - first);
    }
    std::ranges::transform(places, places.begin(), [&](Index number) {
        return (number - first) / std::max<Index>(step, 1);
    });
    const auto jump =
        std::ranges::adjacent_find(places, [](Index a, Index b) { return b != a + 1; });
    if (jump == places.end()) {
        return places;
    }
    const auto before = std::next(group.files.begin(), jump - places.begin());
    const std::string between =
        fmt::format("between \"{}\" and \"{}\"", before->second.filename().string(),
                    std::next(before)->second.filename().string());
    const bool isRepeated = std::ranges::adjacent_find(places) != places.end();
    if (settle(
            answers, gapsDoubt(),
            fmt::format(
                fmt::runtime(
                    isRepeated
                        ? "Its files are numbered unevenly, starting {}, so slices may be missing."
                        : "Slices are missing, first {}."),
                between)) == "close") {
        notices.push_back(fmt::format("Its gaps were closed, the first {}.", between));
        std::iota(places.begin(), places.end(), 0);
    } else if (isRepeated) {
        throw Error("Its files' numbers do not say how many slices are missing, so those cannot be "
                    "interpolated. Close the gaps instead (--gaps close).");
    } else {
        notices.push_back(fmt::format("{} of its {} slices were missing, and were interpolated.",
                                      places.back() + 1 - std::ssize(places), places.back() + 1));
    }
    return places;
}

} // namespace voxcaliper::io
