#pragma once

#include "kernels/runtime/grid.h"

#include <filesystem>
#include <list>
#include <mutex>

namespace voxcaliper::io {

/// What was learnt about the last few long series, so that reading each time point in turn does not
/// go through the whole file each time. A file that has changed since is not found. Any thread may
/// use it.
template <class T>
class KeptOpen {
public:
    /// Shorter series cost little to open again.
    static constexpr Index leastTimepoints = 16;

    /// A file as it is now. Take this before reading it.
    struct Version {
        explicit Version(const std::filesystem::path& file)
            : path(absolute(file)), bytes(file_size(file)), written(last_write_time(file)) {}
        bool operator==(const Version&) const = default;

        std::filesystem::path path;
        std::uintmax_t bytes;
        std::filesystem::file_time_type written;
    };

    /// Null where there is none.
    std::unique_ptr<T> take(const Version& version) {
        const std::scoped_lock lock(mutex_);
        const auto found = std::ranges::find(entries_, version, &Entry::first);
        if (found == entries_.end()) {
            return nullptr;
        }
        std::unique_ptr<T> kept = std::move(found->second);
        entries_.erase(found);
        return kept;
    }

    void keep(const Version& version, std::unique_ptr<T> open) {
        constexpr std::size_t mostFiles = 4;
        const std::scoped_lock lock(mutex_);
        entries_.emplace_front(version, std::move(open));
        if (entries_.size() > mostFiles) {
            entries_.pop_back();
        }
    }

private:
    using Entry = std::pair<Version, std::unique_ptr<T>>;

    std::mutex mutex_;
    std::list<Entry> entries_;
};

} // namespace voxcaliper::io
