#pragma once

#include "kernels/runtime/device.h"

#include <string_view>

/// A second copy of this program, for work that may crash. Like `platform.h`, it differs between
/// operating systems.
namespace voxcaliper::platform {

/// One end of the byte stream between parent and child. Members return false once the other end
/// has gone.
class Link {
public:
    /// The default is the child's end.
    explicit Link(int socket = 0) : socket_(socket) {}

    bool send(const void* data, Index bytes) const;
    /// Keeps reaching the device's checkpoints while it waits.
    bool receive(void* data, Index bytes, const Device& device = {}) const;

private:
    int socket_;
};

/// Starts this program with one argument and no output, and kills it at the end.
class ChildProcess {
public:
    /// Throws Error where it cannot be started.
    explicit ChildProcess(const char* argument);
    ~ChildProcess();
    ChildProcess(const ChildProcess&) = delete;
    ChildProcess& operator=(const ChildProcess&) = delete;

    Link link() const { return Link(socket_); }

private:
    int socket_ = -1;
    int id_ = 0;
};

/// From now on this process gets this much more memory, and ends after this much more CPU time.
void limitThisProcess(Index bytes, double seconds);

/// Points an environment variable at a file with these contents, which lives in memory.
void offerAsFile(const char* variable, std::string_view contents);

} // namespace voxcaliper::platform
