#pragma once

#include "engine/annotations/annotation.h"

/// The names of classes and files, as different programs spell them.
namespace voxcaliper {

/// Equal for two spellings of one class: "Traffic_light" and " traffic light.". Only A to Z lose
/// their case, and a single letter keeps it, since "a" and "A" are two classes of a text reader.
std::string classKeyOf(const std::string& name);

/// How `classes` spell this name; itself where they lack it.
std::string spellingAmong(const Classes& classes, const std::string& name);

/// A file name that JSON and CSV can hold. One that is not UTF-8 gets %E9 for the byte 0xE9.
std::string withBytesEscaped(const std::string& fileName);
std::string withBytesRestored(const std::string& fileName);

/// Without its folders and its ending.
std::string stemOf(const std::string& fileName);

} // namespace voxcaliper
