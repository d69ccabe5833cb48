#pragma once

#include "engine/io/digests.h"
#include "engine/io/tiff/layout.h"
#include "engine/io/voxels.h"

#include <filesystem>
#include <fstream>

struct tiff;

namespace voxcaliper::io {

/// What the pages of one image must share.
struct PageFormat {
    Index width = 0;
    Index height = 0;
    int samples = 1;
    int bits = 8;
    StoredType type;
    int photometric = 0;
    bool hasAlpha = false;

    bool operator==(const PageFormat&) const = default;
};

/// An open TIFF or BigTIFF. Members throw Error with the cause.
class TiffFile {
public:
    /// `mode` is libtiff's.
    TiffFile(const std::filesystem::path& path, const char* mode);
    TiffFile(const TiffFile&) = delete;
    TiffFile& operator=(const TiffFile&) = delete;

    tiff* handle() const { return handle_.get(); }

    /// Walks the pages, leaving out reduced copies, and returns what the first says.
    TiffTags survey(const Device& device);
    /// Of a page that is there, and whose data lies within the file.
    PageFormat formatOf(TiffPage page);
    /// Where its data begins in the file.
    Index offsetOf(TiffPage page);
    /// Into one plane for each sample. `digests` may be null.
    void read(TiffPage page, const std::vector<std::byte*>& planes,
              const std::shared_ptr<Digests>& digests);

    /// A page's directory, or that of one of its reduced copies.
    struct Level {
        std::uint64_t directory;
        Size3 size;
    };
    /// From the page itself down. Empty for one that has no directory of its own.
    std::vector<Level> levelsOf(TiffPage page);
    /// Into one plane for each sample. The format is that of the level's page.
    void readBox(const Level& level, const PageFormat& format, const VoxelBox& box,
                 const std::vector<std::byte*>& planes);
    /// Of the page used last: its tiles or strips.
    Size3 blockShape() const;

    /// Of the page used last.
    int orientation() const;
    Palette palette() const;

private:
    /// What libtiff reads through, so that the bytes of pages can be hashed.
    struct Input {
        std::ifstream file;
        Index bytes = 0;
        Index position = 0;
        /// Set only while a page's data is read, since directories may lie anywhere.
        FileDigest* digest = nullptr;

        Index read(char* target, Index wanted);
    };

    /// Returns how far the page's data lies behind that of the directory that is now current.
    Index turnTo(TiffPage page);
    void turnTo(std::uint64_t directory) const;
    /// Of the current directory, whose data lies so far behind where it says.
    PageFormat currentFormat(Index shift);
    /// Of the current page, where others could follow it without directories; otherwise 0.
    Index plainPageBytes() const;
    void readInRow(Index shift, const PageFormat& format,
                   const std::vector<std::byte*>& planes) const;
    void readBlocks(const PageFormat& format, const VoxelBox& box,
                    const std::vector<std::byte*>& planes) const;
    void readColours(const PageFormat& format, const VoxelBox& box,
                     const std::vector<std::byte*>& planes) const;

    std::filesystem::path path_;
    bool hasCutTag_ = false;
    Input input_;
    std::unique_ptr<tiff, void (*)(tiff*)> handle_;
    std::vector<std::uint64_t> directories_;
    /// Those of them that are no reduced copies.
    std::vector<int> pages_;
};

} // namespace voxcaliper::io
