#pragma once

// The window, with the parts that tests and benchmarks reach through it.

#include "engine/tasks/switching.h"
#include "ui/session/session.h"
#include "ui/shell/banner.h"
#include "ui/shell/main_window.h"
#include "ui/shell/opener.h"
#include "ui/shell/project_keeper.h"
#include "ui/views/view_grid.h"
