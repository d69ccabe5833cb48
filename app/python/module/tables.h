#pragma once

#include "app/python/module/queue.h"
#include "engine/data/shapes.h"

namespace voxcaliper::python {

/// A table as a step gave it, with the objects behind its rows, for the next step.
struct Rows {
    /// Keeps the stream of their labels alive.
    nb::object queue;
    TablePtr table;
    /// Null for a plain table.
    ShapesPtr objects;
};

} // namespace voxcaliper::python
