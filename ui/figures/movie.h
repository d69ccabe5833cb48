#pragma once

#include "ui/figures/figure.h"

namespace voxcaliper::ui {

struct MoviePlan {
    enum class Kind { Turntable, Slices, TimeLapse };

    Kind kind = Kind::Turntable;
    int width = 960;
    double seconds = 6;
};

/// Why the image on show has no such movie; empty where it has.
QString whyNoMovie(const Workbench& bench, MoviePlan::Kind kind);
/// The figure's plan, with only the views that the movie moves, and text as large as suits a
/// screen.
FigurePlan planForMovie(FigurePlan plan, MoviePlan::Kind kind);
bool canWriteMp4();

/// As WebP or MP4, by its ending. `goOn` is told the share that is done, and returns false to
/// cancel. Throws Error, or Cancelled.
void writeMovie(Workbench& bench, const FigurePlan& plan, const MoviePlan& movie,
                const QString& path, const std::function<bool(double)>& goOn);

} // namespace voxcaliper::ui
