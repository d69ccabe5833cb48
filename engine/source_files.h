#pragma once

#include "engine/evaluator.h"

/// Ties a document's sources to the files on disk.
namespace voxcaliper {

/// Of one file, its SHA-256; of several, that of their sorted SHA-256s, so names do not count.
std::string sha256Of(const std::vector<std::filesystem::path>& files, const Device& device);

std::string sha256OfText(const std::string& text);

/// Reads a source of the evaluator's item, and records what it now is. Returns whether that agrees
/// with its earlier record, if it had one.
bool identify(Source& source, std::size_t item, Evaluator& evaluator, const Device& device);

/// Likewise for the current item of the evaluator's document, with a notice for each change.
std::vector<std::string> identifySources(Document& document, Evaluator& evaluator,
                                         const Device& device);

/// Every file that an item's sources were read from.
std::vector<std::filesystem::path> filesOf(const Item& item, std::size_t index,
                                           Evaluator& evaluator);

/// The first source path that leads nowhere.
std::optional<std::filesystem::path> firstMissingSource(const Document& document);

/// Points the source that was at `from` at `place`, which is that source or the folder that holds
/// it. Other missing sources follow where they lie the same way to it as before.
void relocateSources(Document& document, const std::filesystem::path& from,
                     const std::filesystem::path& place);

} // namespace voxcaliper
