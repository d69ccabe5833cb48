#pragma once

#include "engine/data/image.h"

#include "engine/data/numbers.h"
#include <map>
#include <variant>

namespace voxcaliper {

struct Context;

/// A Number is a double, a Flag a bool, a Choice one of its words, a Segment a label or a name, and
/// a Text any string.
using ParamValue = std::variant<double, bool, std::string>;

enum class ParamKind { Number, Segment, Choice, Flag, Text };

/// What a number is measured in: nothing, the first input's unit of length or of volume, or that of
/// its values.
enum class Dimension { None, Length, Volume, Intensity };

/// A first value, and the span and step of its slider, as the data suggests them.
struct Suggestion {
    double value = 0;
    ValueRange range{0, 1};
    double step = 0.01;
    /// For a Segment: each name in the data, and the value that picks it.
    std::vector<std::pair<std::string, ParamValue>> segments;
    /// Whether the step is one of the natural logarithm.
    bool isLogarithmic = false;
    /// For one that is per class: their names.
    std::vector<std::string> classes;
    /// For a level: how many voxels lie in each of a few equal parts of the range.
    std::vector<double> histogram;
};

/// The one declaration behind a parameter's control, flag, validation and cache key.
struct Param {
    /// Lives in users' scripts and files; keep it stable.
    std::string key;
    std::string label;
    ParamKind kind = ParamKind::Number;
    Dimension dimension = Dimension::None;
    std::string help;
    /// The default of a Flag, Choice or Text.
    ParamValue initial = false;
    /// The default of a Number or Segment, worked out anew for each input. The context has the
    /// typed values and those of the earlier parameters.
    std::function<Suggestion(const Context&)> suggest;
    /// What may be typed. The slider's span is usually narrower.
    ValueRange limits = kernels::finiteValues;
    std::vector<std::string> choices;
    /// What the window calls each of them; empty for the words themselves.
    std::vector<std::string> choiceLabels;
    bool isAdvanced = false;
    /// The key of a Choice and the words that make this matter; empty for always.
    std::pair<std::string, std::vector<std::string>> onlyWith;
    /// The default of a Choice or Flag, where that depends on the input. These are worked out
    /// before the numbers.
    std::function<ParamValue(const Context&)> suggestChoice;
    /// The keys that return to automatic when the user sets this in the window.
    std::vector<std::string> resets;
    /// Whether a class may have a value of its own, under KEY@CLASS.
    bool isPerClass = false;
    /// Whether a typed value is a fact of one image, which the next one that is opened does not
    /// share.
    bool isOfOneImage = false;
    /// Whether it is a length in voxels.
    bool isInVoxels = false;
    /// By project format: the value that files up to that format meant by leaving this out.
    std::map<int, ParamValue> formerDefaults;

    bool matters(const std::function<ParamValue(const std::string&)>& valueOf) const {
        return onlyWith.first.empty() ||
               std::ranges::count(onlyWith.second, std::get<std::string>(valueOf(onlyWith.first))) >
                   0;
    }
};

constexpr char classMark = '@';

/// The parameter's key, and the class, which is empty for all.
std::pair<std::string, std::string> splitClassKey(std::string_view key);

/// The values that the user set. A parameter that is absent is automatic.
using Settings = std::map<std::string, ParamValue>;

/// Writes in the defaults that have changed since this project format, so that stored numbers hold.
void keepFormerDefaults(const std::vector<Param>& params, int format, Settings& settings);

/// What a run used for one parameter.
struct UsedParam {
    ParamValue value;
    bool isAutomatic = true;
    Suggestion suggestion;
    std::string unit;
};

using UsedParams = std::map<std::string, UsedParam>;

inline bool mattersIn(const Param& param, const UsedParams& used) {
    return param.matters([&](const std::string& key) { return used.at(key).value; });
}

/// Throws Error, naming the parameter, for a value of another kind or outside its limits.
void validate(const Param& param, const ParamValue& value);

/// Nothing for "auto". Throws Error for text that is no valid value. Ignores the locale.
std::optional<ParamValue> parseValue(const Param& param, std::string_view text);

/// Text that `parseValue` reads back exactly.
std::string formatValue(const ParamValue& value);

/// As the window shows it.
std::string shownValue(const Param& param, const ParamValue& value);

} // namespace voxcaliper
