#include "ui/figures/movie.h"

#include "engine/io/animated_webp.h"
#include "engine/io/formats.h"
#include "engine/io/replace_file.h"
#include "ui/panels/time_bar.h"
#include "ui/session/session.h"
#include "ui/shell/workbench.h"
#include "ui/views/view_grid.h"

#include <QCoreApplication>
#include <QProcess>
#include <QScopeGuard>
#include <QStandardPaths>

namespace voxcaliper::ui {

namespace movie {
namespace {

using Kind = MoviePlan::Kind;

struct Frames {
    int count;
    double seconds;
    /// Of one even size, with red first.
    std::function<QImage(int)> at;
};

void writeWebp(const Frames& frames, const std::filesystem::path& path) {
    std::optional<io::AnimatedWebp> film;
    const auto startOf = [&](int frame) {
        return qRound(1000 * frames.seconds * frame / frames.count);
    };
    for (int frame = 0; frame < frames.count; ++frame) {
        const QImage image = frames.at(frame);
        if (!film) {
            film.emplace(image.width(), image.height());
        }
        film->add(image.constBits(), std::max(startOf(frame + 1) - startOf(frame), 1));
    }
    if (film) {
        film->write(path);
    }
}

void writeMp4(const Frames& frames, const std::filesystem::path& path) {
    if (!canWriteMp4()) {
        throw io::fileError(
            "write", path,
            "MP4 needs the program ffmpeg. Install that, or save the movie as .webp.");
    }
    io::replaceFile(path, ".mp4", [&](const std::filesystem::path& staging) {
        QImage image = frames.at(0);
        QProcess ffmpeg;
        ffmpeg.start(QStandardPaths::findExecutable("ffmpeg"),
                     {"-y",
                      "-loglevel",
                      "error",
                      "-f",
                      "rawvideo",
                      "-pixel_format",
                      "rgb0",
                      "-video_size",
                      QString("%1x%2").arg(image.width()).arg(image.height()),
                      "-framerate",
                      QString::number(frames.count / frames.seconds),
                      "-i",
                      "-",
                      "-pix_fmt",
                      "yuv420p",
                      "-crf",
                      "18",
                      "-movflags",
                      "+faststart",
                      "file:" + QString::fromStdString(absolute(staging))});
        const auto stop = qScopeGuard([&] {
            ffmpeg.kill();
            ffmpeg.waitForFinished();
        });
        for (int frame = 0; frame < frames.count && ffmpeg.waitForStarted(); ++frame) {
            image = frame > 0 ? frames.at(frame) : image;
            ffmpeg.write(reinterpret_cast<const char*>(image.constBits()), image.sizeInBytes());
            while (ffmpeg.bytesToWrite() > 0 && ffmpeg.waitForBytesWritten()) {
                // A slow encoder must not let the frames pile up.
            }
        }
        ffmpeg.closeWriteChannel();
        if (!ffmpeg.waitForFinished(120'000) || ffmpeg.exitStatus() != QProcess::NormalExit ||
            ffmpeg.exitCode() != 0) {
            throw Error("The program ffmpeg failed: " +
                        ffmpeg.readAllStandardError().simplified().right(300).toStdString());
        }
    });
}

/// Throws where that time point gives no result.
void waitForTimePoint(Session& session, int time) {
    showTimePoint(session, time);
    while (!session.isIdle()) {
        QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents |
                                        QEventLoop::ExcludeUserInputEvents);
    }
    if (!session.preview() || !session.isPreviewCurrent()) {
        throw Error("Time point " + std::to_string(time) +
                    " cannot be shown, so no movie was written.");
    }
}

} // namespace
} // namespace movie

bool canWriteMp4() {
    return !QStandardPaths::findExecutable("ffmpeg").isEmpty();
}

QString whyNoMovie(const Workbench& bench, MoviePlan::Kind kind) {
    if (kind == MoviePlan::Kind::TimeLapse) {
        return timePointsOf(*bench.session) > 1
                   ? ""
                   : QObject::tr("This image has only one time point, so it has no time lapse.");
    }
    return bench.views->grid().isVolume()
               ? ""
               : QObject::tr("Only a volume has a turntable, or slices to run through.");
}

FigurePlan planForMovie(FigurePlan plan, MoviePlan::Kind kind) {
    const int slice = plan.views[2] || !(plan.views[0] || plan.views[1]) ? 2
                      : plan.views[1]                                    ? 1
                                                                         : 0;
    for (int view = 0; view < 4 && kind != MoviePlan::Kind::TimeLapse; ++view) {
        plan.views.at(view) = view == (kind == MoviePlan::Kind::Turntable ? 3 : slice);
    }
    plan.hasPlot = false;
    plan.widthMm = FigurePlan().widthMm;
    return plan;
}

void writeMovie(Workbench& bench, const FigurePlan& plan, const MoviePlan& movie,
                const QString& path, const std::function<bool(double)>& goOn) {
    using namespace movie;
    constexpr double turntableFramesPerSecond = 20;
    const std::filesystem::path file = path.toStdString();
    const bool isMp4 = io::hasEnding(file, ".mp4");
    if (const QString cause = whyNoMovie(bench, movie.kind);
        !cause.isEmpty() || !(isMp4 || io::hasEnding(file, ".webp"))) {
        throw io::fileError("write", file,
                            cause.isEmpty() ? "A movie's name ends in .webp or .mp4."
                                            : cause.toStdString());
    }
    io::checkReplaceable(file);
    Session& session = *bench.session;
    Figure figure(bench, planForMovie(plan, movie.kind));
    const Document before = session.document();
    const int count = movie.kind == Kind::Turntable
                          ? qRound(movie.seconds * turntableFramesPerSecond)
                      : movie.kind == Kind::Slices ? figure.slices()
                                                   : timePointsOf(session);
    // A gesture that ends where it began leaves no undo step.
    session.beginGesture();
    const auto restore = qScopeGuard([&] {
        session.edit({}, [&](Document& document) { document = before; });
        session.endGesture();
    });
    const auto frameAt = [&](int frame) {
        if (!goOn(1.0 * frame / count)) {
            throw Cancelled();
        }
        if (movie.kind == Kind::Turntable) {
            figure.turnTo(1.0 * frame / count);
        } else if (movie.kind == Kind::Slices) {
            figure.showSlice(frame);
        } else {
            waitForTimePoint(session, frame);
            figure.takeScene(bench.views->scene(), QObject::tr("Time %1").arg(frame));
        }
        const QImage image = figure.toImage(movie.width);
        return image.copy(0, 0, image.width() / 2 * 2, image.height() / 2 * 2)
            .convertToFormat(QImage::Format_RGBX8888);
    };
    (isMp4 ? writeMp4 : writeWebp)({count, movie.seconds, frameAt}, file);
}

} // namespace voxcaliper::ui
