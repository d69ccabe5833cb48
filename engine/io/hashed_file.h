#pragma once

#include "engine/io/digests.h"

#include <fstream>

namespace voxcaliper::io {

/// A file to read, whose bytes also go to a digest.
// NOLINTNEXTLINE(misc-multiple-inheritance): the check counts the virtual base of std::istream.
class HashedFile : public std::istream {
public:
    /// `digest` may be null. Without a buffer, no more is read than is asked for.
    HashedFile(const std::filesystem::path& path, FileDigest* digest, const Device& device,
               bool isBuffered = true);

private:
    class Bytes : public std::filebuf {
    public:
        Bytes(FileDigest* digest, Device device) : digest_(digest), device_(std::move(device)) {}

    protected:
        int_type underflow() override;
        std::streamsize xsgetn(char* target, std::streamsize wanted) override;

    private:
        FileDigest* digest_;
        Device device_;
    };

    Bytes bytes_;
};

} // namespace voxcaliper::io
