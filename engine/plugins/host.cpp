#include "engine/plugins/host.h"

#include "engine/plugins/setup.h"
#include "kernels/runtime/error.h"

#include <fmt/format.h>

#include <atomic>
#include <mutex>
#include <thread>

namespace voxcaliper::plugins {

namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr const char* hostScript =
#include "host.inc"
    ;
constexpr const char* declaringModule =
#include "declare.inc"
    ;

/// A message is its length and then its JSON.
class Host {
public:
    Host() {
        try {
            process_ = std::make_unique<platform::ChildProcess>(
                std::vector<std::string>{python(), "-c", hostScript, folder(), declaringModule},
                log_);
        } catch (const Error& error) {
            throw Error(fmt::format(
                "Plug-ins need Python, and \"{}\" does not start. Choose one under Edit > Plug-ins "
                "(VOXCALIPER_PYTHON). {}",
                python(), error.what()));
        }
    }

    const Json& greeting(const Device& device) {
        if (greeting_.is_null()) {
            // The script gives up before this, and says where it was.
            greeting_ = receive(device, Clock::now() + 130s);
        }
        return greeting_;
    }

    /// Waits for an abandoned request. Returns whether the process has survived it.
    bool settle(const Device& device) {
        while (owesReply_) {
            device.checkpoint(0);
            std::this_thread::sleep_for(2ms);
        }
        return process_ != nullptr && (greeting_.is_null() || !process_->link().waitFor(0));
    }

    Json ask(const Json& request, const platform::MemoryFile& arrays, const Device& device) {
        greeting(device);
        const std::string text = request.dump(-1, ' ', false, Json::error_handler_t::replace);
        const Index length = std::ssize(text);
        const platform::Link link = process_->link();
        if (!link.send(arrays) || !link.send(&length, sizeof(length)) ||
            !link.send(text.data(), length)) {
            throw death();
        }
        try {
            return receive(device, Clock::time_point::max());
        } catch (const Cancelled&) {
            owesReply_ = true;
            interrupter_ = std::jthread(std::bind_front(&Host::interruptOrKill, this));
            throw;
        }
    }

private:
    Json receive(const Device& device, Clock::time_point deadline) const {
        constexpr Index longest = Index{1} << 30;
        const platform::Link link = process_->link();
        while (!link.waitFor(20) && Clock::now() < deadline) {
            device.checkpoint(0);
        }
        Index length = 0;
        if (!link.waitFor(0) || !link.receive(&length, sizeof(length)) || length < 0 ||
            length > longest) {
            throw death();
        }
        std::string text(length, '\0');
        if (!link.receive(text.data(), length)) {
            throw death();
        }
        return parseJson(text);
    }

    // A signal that comes before the function has begun is lost, so it is repeated.
    void interruptOrKill(const std::stop_token& stop) {
        const Clock::time_point deadline = Clock::now() + 3s;
        while (!stop.stop_requested() && Clock::now() < deadline && !process_->link().waitFor(20)) {
            process_->interrupt();
        }
        try {
            receive({}, Clock::now());
        } catch (const Error&) {
            process_.reset();
        }
        owesReply_ = false;
    }

    Error death() const {
        constexpr Index mostShown = 3000;
        const Index size = log_.size();
        std::string printed(std::min(size, mostShown), '\0');
        log_.read(size - std::ssize(printed), printed.data(), std::ssize(printed));
        // Python lists its compiled modules after a traceback.
        printed.resize(std::min(printed.rfind("\nExtension modules:"), printed.size()));
        return Error{
            fmt::format("{}\n{}",
                        printed.find("Timeout (") != std::string::npos
                            ? "Python was stopped, because it took longer than its timeout."
                        : greeting_.is_null() ? "Python could not load the plug-ins."
                                              : "Python crashed or ended.",
                        asUtf8(printed))};
    }

    platform::MemoryFile log_;
    std::unique_ptr<platform::ChildProcess> process_;
    Json greeting_;
    std::atomic<bool> owesReply_ = false;
    std::jthread interrupter_;
};

/// There may be several, since a preview can run in the middle of a batch's step.
class Hosts {
public:
    void clear() {
        const std::scoped_lock lock(mutex_);
        ++generation_;
        idle_.clear();
    }

    /// One that fails is not kept.
    Json with(const Device& device, const std::function<Json(Host&)>& use) {
        auto [host, generation] = take();
        try {
            if (!host || !host->settle(device)) {
                host = std::make_unique<Host>();
            }
            Json reply = use(*host);
            keep(std::move(host), generation);
            return reply;
        } catch (const Cancelled&) {
            keep(std::move(host), generation);
            throw;
        }
    }

private:
    std::pair<std::unique_ptr<Host>, int> take() {
        const std::scoped_lock lock(mutex_);
        std::unique_ptr<Host> host;
        if (!idle_.empty()) {
            host = std::move(idle_.back());
            idle_.pop_back();
        }
        return {std::move(host), generation_};
    }

    void keep(std::unique_ptr<Host> host, int generation) {
        const std::scoped_lock lock(mutex_);
        if (generation == generation_) {
            idle_.push_back(std::move(host));
        }
    }

    std::mutex mutex_;
    std::vector<std::unique_ptr<Host>> idle_;
    int generation_ = 0;
};

Hosts& hosts() {
    static Hosts all;
    return all;
}

} // namespace

Json restartHosts(const Device& device) {
    hosts().clear();
    return areSetUp() ? hosts().with(device, [&](Host& host) { return host.greeting(device); })
                      : Json{{"steps", Json::array()}, {"problems", Json::array()}};
}

Json askHost(const Json& request, const platform::MemoryFile& arrays, const Device& device) {
    return hosts().with(device, [&](Host& host) { return host.ask(request, arrays, device); });
}

} // namespace voxcaliper::plugins
