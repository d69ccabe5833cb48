#pragma once

#include "kernels/runtime/error.h"

#include <map>
#include <string>
#include <vector>

namespace voxcaliper {

/// Something that an input can leave open, and that only the user can settle. The one declaration
/// behind the flag, the window's question and the stored answer.
struct Doubt {
    struct Answer {
        /// Lives in users' scripts and files, like the key.
        std::string value;
        /// What it does, as the text of a button.
        std::string label;
    };

    /// The flag's name. With only one answer, the flag takes no value.
    std::string key;
    std::string help;
    std::vector<Answer> answers;
};

/// Slices are missing from a stack: "interpolate" or "close".
const Doubt& gapsDoubt();
/// Two files' positions may not agree, as those of two frames of reference: only "yes".
const Doubt& frameDoubt();
/// A file may have been saved without the geometry of another: "voxels" or "positions".
const Doubt& matchDoubt();

const std::vector<const Doubt*>& doubts();

/// By the doubt's key.
using Answers = std::map<std::string, std::string>;

/// The refusal of an input that could be read in several ways. The message ends with the flag.
class Question : public Error {
public:
    /// `cause` is a whole sentence.
    Question(const std::string& cause, const Doubt& doubt);

    const Doubt& doubt() const { return *doubt_; }
    /// The message without the flag.
    std::string cause() const { return {what(), causeLength_}; }

private:
    const Doubt* doubt_;
    std::size_t causeLength_;
};

/// The user's answer. Throws Question where there is none.
const std::string& settle(const Answers& answers, const Doubt& doubt, const std::string& cause);

} // namespace voxcaliper
