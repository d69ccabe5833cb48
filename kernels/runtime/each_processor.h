#pragma once

// The compiler vectorises such a function once for each of the processors that Highway's serve.
#if defined(__clang__) || defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define FOR_EACH_PROCESSOR
#else
#define FOR_EACH_PROCESSOR                                                                         \
    [[gnu::flatten, gnu::target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")]]
#endif
