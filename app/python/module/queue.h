#pragma once

#include "kernels/runtime/device.h"

#include <nanobind/nanobind.h>

namespace voxcaliper::python {

namespace nb = nanobind;

/// The CPU, or one stream of a GPU.
struct Queue {
    /// What keeps the stream alive.
    nb::object owner;
    Device device;
    int ordinal = 0;
};

/// Runs `work` without the GIL, behind what the caller has queued, and waits for it. Ctrl+C stops
/// it.
void compute(const Queue& queue, const std::function<void(const Device&)>& work);

void addQueue(nb::module_& module);
void addSteps(nb::module_& module);
void addTables(nb::module_& module);
void addFilters(nb::module_& module);
void addDetections(nb::module_& module);
void addTeaching(nb::module_& module);

} // namespace voxcaliper::python
