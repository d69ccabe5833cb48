#pragma once

// The library's header has no include guard of its own.
#include <NrrdIO.h>
