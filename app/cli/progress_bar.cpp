#include "app/cli/progress_bar.h"

#include <fmt/format.h>

namespace voxcaliper::cli {

ProgressBar::~ProgressBar() {
    if (isShown_) {
        print_(fmt::format("\r{:64}\r", ""));
    }
}

void ProgressBar::show(double share) {
    constexpr int width = 30;
    if (print_ && Clock::now() > nextAt_) {
        isShown_ = true;
        nextAt_ = Clock::now() + std::chrono::milliseconds(100);
        const std::string filled(static_cast<std::size_t>(width * std::clamp(share, 0.0, 1.0)),
                                 '#');
        print_(fmt::format("\r[{:<{}}] {:3.0f} %  {:<24}", filled, width, 100 * share,
                           pace_.timeLeftAt(millisecondsSince(start_), share)));
    }
}

} // namespace voxcaliper::cli
