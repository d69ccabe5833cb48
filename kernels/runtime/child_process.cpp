#include "kernels/runtime/child_process.h"

#include "kernels/runtime/error.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <fstream>
#include <system_error>

namespace voxcaliper::platform {

namespace {

Error cannotStart(int cause) {
    return Error{
        "A second process could not be started: " + std::generic_category().message(cause) + "."};
}

void moveAll(const auto& move, int file, Index offset, auto* data, Index bytes) {
    for (Index done = 0; done < bytes;) {
        const ssize_t count = move(file, data + done, bytes - done, offset + done);
        if (count <= 0) {
            throw Error("The memory that is shared with a second process is full or cut off.");
        }
        done += count;
    }
}

} // namespace

MemoryFile::MemoryFile() : file_(memfd_create("voxcaliper", MFD_CLOEXEC)) {
    if (file_ < 0) {
        throw cannotStart(errno);
    }
}

MemoryFile::~MemoryFile() {
    close(file_);
}

Index MemoryFile::size() const {
    struct stat state{};
    fstat(file_, &state);
    return state.st_size;
}

void MemoryFile::write(Index offset, const void* data, Index bytes) const {
    moveAll(pwrite, file_, offset, static_cast<const char*>(data), bytes);
}

void MemoryFile::read(Index offset, void* data, Index bytes) const {
    moveAll(pread, file_, offset, static_cast<char*>(data), bytes);
}

bool Link::send(const MemoryFile& file) const {
    const int descriptor = file.descriptor();
    char mark = 0;
    iovec part{&mark, 1};
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
    const msghdr message{.msg_iov = &part,
                         .msg_iovlen = 1,
                         .msg_control = control.data(),
                         .msg_controllen = control.size()};
    const cmsghdr header{
        .cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    std::memcpy(control.data(), &header, sizeof(header));
    std::memcpy(control.data() + CMSG_LEN(0), &descriptor, sizeof(int));
    return sendmsg(socket_, &message, MSG_NOSIGNAL) == 1;
}

bool Link::waitFor(int milliseconds) const {
    pollfd wanted{socket_, POLLIN, 0};
    return poll(&wanted, 1, milliseconds) > 0;
}

bool Link::send(const void* data, Index bytes) const {
    for (Index sent = 0; sent < bytes;) {
        const ssize_t count =
            ::send(socket_, static_cast<const char*>(data) + sent, bytes - sent, MSG_NOSIGNAL);
        if (count < 0 && errno != EINTR) {
            return false;
        }
        sent += std::max<ssize_t>(count, 0);
    }
    return true;
}

bool Link::receive(void* data, Index bytes, const Device& device) const {
    constexpr int patienceMs = 20;
    for (Index received = 0; received < bytes;) {
        device.checkpoint(static_cast<double>(received) / static_cast<double>(bytes));
        if (!waitFor(patienceMs)) {
            continue;
        }
        const ssize_t count = read(socket_, static_cast<char*>(data) + received, bytes - received);
        if (count <= 0) {
            return false;
        }
        received += count;
    }
    return true;
}

ChildProcess::ChildProcess(const char* argument) {
    start("/proc/self/exe", {program_invocation_name, argument}, nullptr);
}

ChildProcess::ChildProcess(const std::vector<std::string>& words, const MemoryFile& output)
    : leadsGroup_(true) {
    start(words.front().c_str(), words, &output);
}

void ChildProcess::start(const char* program, const std::vector<std::string>& words,
                         const MemoryFile* output) {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
        throw cannotStart(errno);
    }
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, ends[1], STDIN_FILENO);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    if (output != nullptr) {
        posix_spawn_file_actions_adddup2(&files, output->descriptor(), STDOUT_FILENO);
        posix_spawn_file_actions_addchdir_np(&files, "/");
        posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    } else {
        posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    }
    posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
    std::vector<char*> list(words.size() + 1);
    std::ranges::transform(words, list.begin(),
                           [](const std::string& word) { return const_cast<char*>(word.c_str()); });
    const int cause = posix_spawnp(&id_, program, &files, &attributes, list.data(), environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    close(ends[1]);
    if (cause != 0) {
        close(ends[0]);
        throw cannotStart(cause);
    }
    socket_ = ends[0];
}

void ChildProcess::interrupt() const {
    kill(id_, SIGINT);
}

ChildProcess::~ChildProcess() {
    close(socket_);
    kill(leadsGroup_ ? -id_ : id_, SIGKILL);
    while (waitpid(id_, nullptr, 0) < 0 && errno == EINTR) {
    }
}

void limitThisProcess(Index bytes, double seconds) {
    Index pagesInUse = 0;
    std::ifstream("/proc/self/statm") >> pagesInUse;
    rlimit memory{};
    getrlimit(RLIMIT_AS, &memory);
    memory.rlim_cur = std::min<rlim_t>(memory.rlim_max, pagesInUse * sysconf(_SC_PAGESIZE) + bytes);
    setrlimit(RLIMIT_AS, &memory);
    const rlimit noCoreDump{};
    setrlimit(RLIMIT_CORE, &noCoreDump);
    const auto microseconds = static_cast<Index>(seconds * 1e6);
    const itimerval timer{.it_value = {microseconds / 1'000'000, microseconds % 1'000'000}};
    setitimer(ITIMER_PROF, &timer, nullptr);
}

void offerAsFile(const char* variable, std::string_view contents) {
    const int file = memfd_create(variable, 0);
    if (file >= 0 && write(file, contents.data(), contents.size()) == std::ssize(contents)) {
        setenv(variable, ("/proc/self/fd/" + std::to_string(file)).c_str(), 1);
    }
}

} // namespace voxcaliper::platform
