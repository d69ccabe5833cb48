#include "ui/widgets/thumbnails.h"

#include "engine/data/layer_style.h"
#include "engine/display/planes.h"

#include <QTransform>

namespace voxcaliper::ui {

QImage pictureOf(const Image& image) {
    const Geometry& grid = image.geometry;
    const ValueRange window = firstWindow(image, *image.channels.front()->summary({}));
    QImage picture(static_cast<int>(grid.size[0]), static_cast<int>(grid.size[1]),
                   QImage::Format_RGB32);
    for (int i = 0; i < picture.width() * picture.height(); ++i) {
        const auto level = [&](int part) {
            const double value =
                image.channels.at(image.content == Content::Colour ? part : 0)->valueAt(i);
            const double share =
                std::fmin(1, std::fmax(0, (value - window.low) / (window.high - window.low)));
            return qRound(255 * (image.isShownInverted ? 1 - share : share));
        };
        picture.setPixel(i % picture.width(), i / picture.width(),
                         qRgb(level(0), level(1), level(2)));
    }
    const auto side = [&](int axis) {
        return static_cast<double>(grid.size.at(axis)) * grid.spacing.at(axis);
    };
    const int longest = std::max(picture.width(), picture.height());
    // As the slice views turn it.
    const PlaneAxes screen = axesOf(grid, planeOf(grid));
    const auto along = [&](int axis, const Vec3& direction) {
        return std::round(dot(grid.axes.at(axis), direction));
    };
    const QTransform turn(along(0, screen.right), -along(0, screen.up), along(1, screen.right),
                          -along(1, screen.up), 0, 0);
    const QSize size =
        QSizeF(side(0), side(1)).scaled(longest, longest, Qt::KeepAspectRatio).toSize();
    return picture.scaled(size.expandedTo({1, 1}), Qt::IgnoreAspectRatio, Qt::SmoothTransformation)
        .transformed(turn);
}

} // namespace voxcaliper::ui
