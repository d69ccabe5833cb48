#include "app/python/module/queue.h"

#include "kernels/runtime/error.h"
#include "kernels/runtime/parallel.h"

#include <chrono>
#include <thread>

namespace voxcaliper::python {

namespace {

/// Taking the GIL may mean a wait of some milliseconds, so it is done rarely.
class SignalWatch {
public:
    void check() {
        if (std::this_thread::get_id() != caller_ || Clock::now() < next_) {
            return;
        }
        const nb::gil_scoped_acquire gil;
        if (PyErr_CheckSignals() != 0) {
            throw Cancelled();
        }
        next_ = Clock::now() + interval;
    }

private:
    using Clock = std::chrono::steady_clock;
    static constexpr std::chrono::milliseconds interval{100};

    std::thread::id caller_ = std::this_thread::get_id();
    Clock::time_point next_ = Clock::now() + interval;
};

void raiseInPython(const std::exception_ptr& thrown, void* /*unused*/) {
    try {
        std::rethrow_exception(thrown);
    } catch (const OutOfMemory& error) {
        PyErr_SetString(PyExc_MemoryError, error.what());
    } catch (const CardFailure& error) {
        PyErr_SetString(PyExc_RuntimeError, error.what());
    } catch (const Error& error) {
        PyErr_SetString(PyExc_ValueError, error.what());
    }
}

} // namespace

void compute(const Queue& queue, const std::function<void(const Device&)>& work) {
    try {
        const nb::gil_scoped_release released;
        const KeepCurrentCard kept(queue.device.isCuda());
        SignalWatch signals;
        queue.device.finish(); // An operation may read its input from the host.
        work(queue.device.watchedBy([&signals](double) { signals.check(); }));
        queue.device.finish();
    } catch (const Cancelled&) {
        throw nb::python_error();
    }
}

void addQueue(nb::module_& module) {
    nb::register_exception_translator(raiseInPython);
    nb::class_<Queue>(module, "Queue")
        .def(nb::init<>())
        .def("__init__", [](Queue* self, int ordinal, std::uintptr_t stream, nb::object owner) {
            const KeepCurrentCard kept(true);
            new (self) Queue{std::move(owner), Device::inStream(ordinal, stream), ordinal};
        });
    module.def("limit_threads", limitThreads);
}

} // namespace voxcaliper::python
