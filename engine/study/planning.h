#pragma once

#include "engine/study/inputs.h"

/// The parts of `planStudy`.
namespace voxcaliper {

/// Absolute and plain, with its links kept.
std::filesystem::path wholePathOf(const std::filesystem::path& path);
/// Likewise, through its links.
std::filesystem::path realPathOf(const std::filesystem::path& path);

/// The files, and the images in the folders, but for the results that studies have written there.
/// `stacked` is as `io::findImages` takes it. Throws Error where there are none.
std::vector<Source> sourcesIn(const std::vector<std::filesystem::path>& paths,
                              const std::string& stacked, const Device& device,
                              std::vector<std::string>& notices);

/// Throws Error unless there is one for each source that the steps read, or none for one source.
void checkPatterns(const Document& project, const std::vector<std::string>& patterns);

/// A file goes by the longest pattern that it fits. A partner that is not among the sources is
/// named all the same, so that it is read, or reported as missing.
std::vector<Item> itemsByPattern(const std::vector<Source>& sources,
                                 const std::vector<std::string>& patterns,
                                 std::vector<std::string>& notices);

/// Points the project's missing images at the inputs that have their names and contents.
void findMovedItems(Document& project, const std::vector<Source>& inputs, const Device& device);

/// The project's items, to be found by their main image. They must outlive it.
class KnownItems {
public:
    explicit KnownItems(const Items& items);

    /// Null when there is none.
    const Item* find(const Source& main) const;

private:
    std::multimap<std::string, const Item*> byKey_;
};

} // namespace voxcaliper
