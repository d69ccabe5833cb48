#pragma once

#include "engine/annotations/annotation.h"

#include <optional>

/// Annotations as a project holds them. What reads them throws Error with the bare cause.
namespace voxcaliper {

struct StoredObject {
    Annotation object;
    std::vector<std::string> rings;
    /// By their numbers.
    std::map<std::string, std::string> slices;
};

struct StoredLabelling {
    Labelling labelling;
    std::array<int, 3> size{};
    std::vector<StoredObject> objects;
};

/// Nothing for an item that has not been labelled.
std::optional<StoredLabelling> storedFormOf(const Labelling& labelling);
Labelling labellingOf(const StoredLabelling& stored, const Classes& classes);
void checkStored(const Classes& classes);

} // namespace voxcaliper
