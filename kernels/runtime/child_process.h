#pragma once

#include "kernels/runtime/device.h"

#include <string_view>

/// A second process, for work that may crash. Like `platform.h`, it differs between
/// operating systems.
namespace voxcaliper::platform {

/// A file with no name that lives in memory, and that another process can map.
class MemoryFile {
public:
    MemoryFile();
    ~MemoryFile();
    MemoryFile(const MemoryFile&) = delete;
    MemoryFile& operator=(const MemoryFile&) = delete;

    int descriptor() const { return file_; }
    Index size() const;
    /// Both throw Error where they cannot move all the bytes.
    void write(Index offset, const void* data, Index bytes) const;
    void read(Index offset, void* data, Index bytes) const;

private:
    int file_;
};

/// One end of the byte stream between parent and child. Members return false once the other end
/// has gone.
class Link {
public:
    /// The default is the child's end.
    explicit Link(int socket = 0) : socket_(socket) {}

    bool send(const void* data, Index bytes) const;
    /// As one byte that carries its descriptor.
    bool send(const MemoryFile& file) const;
    /// Whether something has arrived within that time, or the other end has gone.
    bool waitFor(int milliseconds) const;
    /// Keeps reaching the device's checkpoints while it waits.
    bool receive(void* data, Index bytes, const Device& device = {}) const;

private:
    int socket_;
};

/// Its standard input is the link. It is killed at the end.
class ChildProcess {
public:
    /// This program, with one argument and no output. Throws Error where it cannot be started.
    explicit ChildProcess(const char* argument);
    /// Another program, in the root folder. What it starts in turn is killed with it.
    ChildProcess(const std::vector<std::string>& words, const MemoryFile& output);
    ~ChildProcess();
    ChildProcess(const ChildProcess&) = delete;
    ChildProcess& operator=(const ChildProcess&) = delete;

    Link link() const { return Link(socket_); }
    /// As Ctrl+C does.
    void interrupt() const;

private:
    void start(const char* program, const std::vector<std::string>& words,
               const MemoryFile* output);

    int socket_ = -1;
    int id_ = 0;
    bool leadsGroup_ = false;
};

/// From now on this process gets this much more memory, and ends after this much more CPU time.
void limitThisProcess(Index bytes, double seconds);

/// Points an environment variable at a file with these contents, which lives in memory.
void offerAsFile(const char* variable, std::string_view contents);

} // namespace voxcaliper::platform
