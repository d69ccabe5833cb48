#include "kernels/runtime/memory_limits.h"

#include <sys/resource.h>
#include <unistd.h>

#include <fstream>
#include <limits>
#include <optional>
#include <sstream>

namespace voxcaliper::platform {

namespace fs = std::filesystem;

namespace {

constexpr Index noLimit = Index{1} << 60;
constexpr Index kibibyte = 1024;
Index typedLimit = noLimit;

/// The number after a word in a table of the kernel's, or with no word the first.
std::optional<Index> numberIn(const fs::path& path, std::string_view key = {}) {
    std::ifstream table(path);
    for (std::string word; !key.empty() && table >> word && word != key;) {
    }
    Index number = 0;
    return table >> number ? std::optional(number) : std::nullopt;
}

Index cgroupBytes(const fs::path& folder) {
    return std::min(numberIn(folder / "memory.max").value_or(noLimit),
                    numberIn(folder / "memory.limit_in_bytes").value_or(noLimit));
}

Index ownBytes(std::string_view key) {
    return numberIn("/proc/self/status", key).value_or(0) * kibibyte;
}

} // namespace

void limitMemory(Index bytes) {
    typedLimit = bytes;
}

std::vector<fs::path> limitedCgroups(const fs::path& root) {
    std::vector<fs::path> folders;
    std::ifstream groups(root / "proc/self/cgroup");
    for (std::string line; std::getline(groups, line);) {
        std::istringstream fields(line);
        std::string controllers;
        std::string own;
        fields.ignore(std::ssize(line), ':');
        std::getline(std::getline(fields, controllers, ':'), own);
        if (!controllers.empty() && controllers.find("memory") == std::string::npos) {
            continue;
        }
        // Any group above may hold the limit, and a container sees its own as the topmost.
        for (fs::path group = fs::path(own).relative_path();; group = group.parent_path()) {
            const fs::path folder = root / "sys/fs/cgroup" / controllers / group;
            if (cgroupBytes(folder) < noLimit) {
                folders.push_back(folder);
            }
            if (group.empty()) {
                break;
            }
        }
    }
    return folders;
}

MemoryLimit limitOfCgroup(const fs::path& folder) {
    const std::optional<Index> current = numberIn(folder / "memory.current");
    Index used = current ? *current : numberIn(folder / "memory.usage_in_bytes").value_or(0);
    // Cached files count as used, but give way.
    for (const std::string kind : {"active_file", "inactive_file"}) {
        used -= numberIn(folder / "memory.stat", current ? kind : "total_" + kind).value_or(0);
    }
    const Index bytes = cgroupBytes(folder);
    return {bytes, bytes - used};
}

std::vector<MemoryLimit> memoryLimits(Index held) {
    static const std::vector<fs::path> cgroups = limitedCgroups("/");
    const Index total = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    const Index resident = ownBytes("RssAnon:");
    std::vector<MemoryLimit> limits{
        {total, numberIn("/proc/meminfo", "MemAvailable:").value_or(total / kibibyte) * kibibyte},
        {typedLimit, typedLimit - resident}};
    std::ranges::transform(cgroups, std::back_inserter(limits), limitOfCgroup);
    for (MemoryLimit& limit : limits) {
        limit.left -= std::max(held - resident, Index{0});
    }
    for (const auto& [resource, key] :
         {std::pair{RLIMIT_AS, "VmSize:"}, {RLIMIT_DATA, "VmData:"}}) {
        if (rlimit limit{}; getrlimit(resource, &limit) == 0 && limit.rlim_cur < noLimit) {
            const auto bytes = static_cast<Index>(limit.rlim_cur);
            limits.push_back({bytes, bytes - ownBytes(key)});
        }
    }
    return limits;
}

} // namespace voxcaliper::platform
