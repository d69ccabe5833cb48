#pragma once

#include "engine/io/formats.h"
#include "engine/io/image_file.h"

/// One reader for each kind of file. Their errors give the cause alone; `readImage` adds the path.
namespace voxcaliper::io {

struct Request {
    std::filesystem::path path;
    ReadOptions options;
    Device device;
    std::optional<Geometry> reference;
};

/// By its ending. A DICOM file brings the rest of its series.
Loaded readFile(const Request& request);

Loaded readNifti(const Request& request);
/// The header of an .img file, where there is one.
std::optional<std::filesystem::path> niftiHeaderBeside(const std::filesystem::path& path);
Loaded readNrrd(const Request& request);
Loaded readMetaImage(const Request& request);
Loaded readPicture(const Format& format, const Request& request);
/// From a labelme file.
Loaded readEmbeddedPicture(const Request& request);
Loaded readTiff(const Request& request);
Loaded readDicomFile(const Request& request);
/// Nothing where the folder holds none of their kind.
std::optional<Loaded> readDicomFolder(const Request& request);
std::optional<Loaded> readSliceFolder(const Request& request);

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

} // namespace voxcaliper::io
