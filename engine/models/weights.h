#pragma once

#include "kernels/runtime/device.h"

#include <filesystem>

/// A publisher's file of weights, which is kept in the user's cache. Failures throw Error with a
/// sentence that names the cause, and leave nothing half-written.
namespace voxcaliper {

struct Weights {
    /// As users call the model.
    std::string label;
    /// On the Hugging Face hub.
    std::string repository;
    std::string file;
    Index bytes;
    std::string sha256;

    std::filesystem::path cachedPath() const;
    /// By its size; `read` checks its contents.
    bool isCached() const;

    /// From huggingface.co, or from the mirror that HF_ENDPOINT names.
    void download(const Device& cpu) const;
    void copyFrom(const std::filesystem::path& folder) const;

    /// From the folder, or with none from the cache.
    std::string read(const std::filesystem::path& folder = {}) const;
};

} // namespace voxcaliper
