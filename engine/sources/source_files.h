#pragma once

#include "engine/graph/evaluator.h"
#include "engine/io/sha256.h"

/// Ties a document's sources to the files on disk.
namespace voxcaliper {

/// For an evaluator whose current item will be identified, so that its files are read only once.
Document hashedWhileRead(Document document);

/// Reads a source of the evaluator's item, and records what it now is. Returns whether that agrees
/// with its earlier record, if it had one.
bool identify(Source& source, std::size_t item, Evaluator& evaluator, const Device& device);

/// Likewise for the current item of the evaluator's document, with a notice for each change.
std::vector<std::string> identifyItem(Document& document, Evaluator& evaluator,
                                      const Device& device);

/// Likewise for the document's detection files, where they are there.
std::vector<std::string> identifyDetections(Document& document, const Device& device);

/// Both of those. It also pins the typed lengths to the item's units.
std::vector<std::string> identifySources(Document& document, Evaluator& evaluator,
                                         const Device& device);

/// Every file that an item's sources were read from.
std::vector<std::filesystem::path> filesOf(const Item& item, std::size_t index,
                                           Evaluator& evaluator);

/// The first path of a detection file, or else of a source, that leads nowhere.
std::optional<std::filesystem::path> firstMissingSource(const Document& document);

/// Points the source or detection file that was at `from` at `place`, which is that file or the
/// folder that holds it. Other missing ones follow where they lie the same way to it as before.
void relocateSources(Document& document, const std::filesystem::path& from,
                     const std::filesystem::path& place);

} // namespace voxcaliper
