#pragma once

#include "engine/io/digests.h"
#include "engine/io/formats.h"
#include "engine/io/image_file.h"

#include <functional>

/// One reader for each kind of file. Their errors give the cause alone; `open` adds the path.
namespace voxcaliper::io {

struct Request {
    std::filesystem::path path;
    ReadOptions options;
    Device device;
    std::optional<Geometry> reference;
    /// Where a reader hands the bytes that it reads; null unless they are to be hashed.
    std::shared_ptr<Digests> digests;
};

/// A run of slices.
struct Slab {
    Index first = 0;
    Index count = 1;
};

/// A header, and the function that reads its voxels.
struct Reader {
    /// The image that `readAll` gives, but its channels may be `standIns`.
    Image header;
    /// Gives the slab, of whose geometry only the size counts, or else the whole image.
    std::function<Loaded(Slab)> read;
    /// False where the voxels decide it, so that the header's is only a guess.
    bool knowsType = true;
    bool knowsChannels = true;
    /// Whether a slab costs only its own voxels, wherever it lies.
    bool seeks = false;
    /// Gives the image with channels that read any box; null where only slabs can be read.
    std::function<Loaded()> openChunks;
    /// The resolutions that those have.
    int levels = 1;

    Loaded readAll() const { return read({0, header.geometry.size[2]}); }
};

/// For an image whose grid depends on its voxels.
Reader alreadyRead(const Loaded& loaded);

/// `step` must leave the header as it is.
Reader followedBy(Reader reader, const std::function<void(Loaded&)>& step);

Reader openFileOrFolder(Request request);
/// By its ending. A DICOM file brings the rest of its series.
Reader openFile(const Request& request);

Reader openNifti(const Request& request);
/// The header of an .img file, where there is one.
std::optional<std::filesystem::path> niftiHeaderBeside(const std::filesystem::path& path);
Reader openNrrd(const Request& request);
Reader openMetaImage(const Request& request);
Reader openMrc(const Request& request);
Reader openMgh(const Request& request);
/// From a labelme file.
Reader openEmbeddedPicture(const Request& request);
Reader openTiff(const Request& request);
Reader openDicomFile(const Request& request);
/// Nothing where the folder holds none of their kind.
std::optional<Reader> openDicomFolder(const Request& request);
std::optional<Reader> openSliceFolder(const Request& request);

/// These make thumbnails only where there are several series.
std::vector<Series> listTiffSeries(const Request& request);
std::vector<Series> listDicomSeries(const Request& request);
std::vector<Series> listSliceSeries(const Request& request);

/// The series that the options name, or else the only one that is no segmentation. Throws Error,
/// with the list, where that leaves several, or the options' id is none of theirs.
std::size_t chooseSeries(const std::vector<Series>& all, const ReadOptions& options);

/// For a message: each on a new line, with its number.
std::string linesFor(const std::vector<Series>& all);

/// Of the middle slice of what `read` gives; nothing where it throws Error.
std::optional<Image> thumbnailOf(const std::function<Image()>& read);

void checkTime(int time, Index timepoints);

Error damagedData();
Error changedWhileRead();

} // namespace voxcaliper::io
