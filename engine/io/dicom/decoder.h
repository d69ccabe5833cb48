#pragma once

#include "engine/io/dicom/header.h"
#include "engine/io/digests.h"

namespace voxcaliper::platform {
class ChildProcess;
}

namespace voxcaliper::io {

struct DicomFile {
    std::filesystem::path path;
    DicomHeader header;
};

/// Reads DICOM files in other processes, each with limits on its memory and time, so that a file
/// which crashes or stalls a library costs only an Error. Any number of threads may use it.
class DicomDecoder {
public:
    DicomDecoder();
    ~DicomDecoder();
    DicomDecoder(const DicomDecoder&) = delete;
    DicomDecoder& operator=(const DicomDecoder&) = delete;

    DicomHeader header(const std::filesystem::path& path, bool withContours = false);
    /// As many as the header promises.
    DicomPixels pixels(const DicomFile& file, const Device& device = {},
                       FileDigest* digest = nullptr);
    /// From now on a file of several frames is decoded only once in a row. The files must outlive
    /// the decoder's use, and callers must leave the pixels unchanged.
    void keepFrames() { keepsFrames_ = true; }

private:
    using Child = std::unique_ptr<platform::ChildProcess>;

    Child take();
    void putBack(Child child);

    std::mutex mutex_;
    std::vector<Child> idle_;
    bool keepsFrames_ = false;
    std::pair<const DicomFile*, DicomPixels> kept_;
};

} // namespace voxcaliper::io
