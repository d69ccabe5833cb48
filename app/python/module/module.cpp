#include "app/python/module/queue.h"

NB_MODULE(_core, module) {
    using namespace voxcaliper::python;
    nb::set_leak_warnings(false); // Arrays may outlive the module, in other libraries' caches.
    module.attr("version") = VOXCALIPER_VERSION;
    for (const auto add : {addQueue, addTables, addSteps, addFilters, addDetections, addTeaching}) {
        add(module);
    }
}
