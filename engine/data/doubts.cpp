#include "engine/data/doubts.h"

#include <fmt/format.h>

namespace voxcaliper {

namespace {

std::string withFlags(const std::string& cause, const Doubt& doubt) {
    std::string message = cause;
    for (const auto& [value, label] : doubt.answers) {
        message += fmt::format(" {} with --{}{}.", label, doubt.key,
                               doubt.answers.size() > 1 ? ' ' + value : "");
    }
    return message;
}

} // namespace

const Doubt& gapsDoubt() {
    static const Doubt doubt{
        "gaps",
        "What to do where slices are missing from a stack",
        {{"interpolate", "Interpolate the missing slices"}, {"close", "Close the gaps"}}};
    return doubt;
}

const Doubt& frameDoubt() {
    static const Doubt doubt{
        "ignore-frame",
        "Accept positions that may not agree, as of another frame of reference",
        {{"yes", "Use the positions as they are"}}};
    return doubt;
}

const Doubt& matchDoubt() {
    static const Doubt doubt{
        "match",
        "How to line up a file that may have been saved without its geometry",
        {{"voxels", "Match them voxel for voxel"}, {"positions", "Match them by position"}}};
    return doubt;
}

const std::vector<const Doubt*>& doubts() {
    static const std::vector<const Doubt*> all{&gapsDoubt(), &frameDoubt(), &matchDoubt()};
    return all;
}

Question::Question(const std::string& cause, const Doubt& doubt)
    : Error(withFlags(cause, doubt)), doubt_(&doubt), causeLength_(cause.size()) {}

const std::string& settle(const Answers& answers, const Doubt& doubt, const std::string& cause) {
    const auto answer = answers.find(doubt.key);
    if (answer == answers.end()) {
        throw Question(cause, doubt);
    }
    return answer->second;
}

} // namespace voxcaliper
