#include "kernels/runtime/child_process.h"

#include "kernels/runtime/error.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <system_error>

namespace voxcaliper::platform {

namespace {

Error cannotStart(int cause) {
    return Error{
        "A second process could not be started: " + std::generic_category().message(cause) + "."};
}

} // namespace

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
        if (pollfd wanted{socket_, POLLIN, 0}; poll(&wanted, 1, patienceMs) <= 0) {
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
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
        throw cannotStart(errno);
    }
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, ends[1], STDIN_FILENO);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
    const std::array<const char*, 3> words{program_invocation_name, argument, nullptr};
    const int cause = posix_spawn(&id_, "/proc/self/exe", &files, nullptr,
                                  const_cast<char* const*>(words.data()), environ);
    posix_spawn_file_actions_destroy(&files);
    close(ends[1]);
    if (cause != 0) {
        close(ends[0]);
        throw cannotStart(cause);
    }
    socket_ = ends[0];
}

ChildProcess::~ChildProcess() {
    close(socket_);
    kill(id_, SIGKILL);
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
    const auto file = static_cast<int>(syscall(SYS_memfd_create, variable, 0));
    if (file >= 0 && write(file, contents.data(), contents.size()) == std::ssize(contents)) {
        setenv(variable, ("/proc/self/fd/" + std::to_string(file)).c_str(), 1);
    }
}

} // namespace voxcaliper::platform
