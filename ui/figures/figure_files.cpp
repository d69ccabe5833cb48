#include "engine/io/formats.h"
#include "engine/io/replace_file.h"
#include "ui/figures/figure.h"
#include "ui/shell/screenshots.h"

#include <QBuffer>
#include <QPainter>
#include <QPdfWriter>
#include <QSvgGenerator>

namespace voxcaliper::ui {

void writeFigure(const Figure& figure, const QString& path) {
    constexpr double mmPerInch = 25.4;
    constexpr double mostPixels = 16000;
    const std::filesystem::path file = path.toStdString();
    const QSizeF size = figure.size();
    const QSizeF page = size * (figure.plan().widthMm / size.width());
    const double scale = page.width() / mmPerInch * figure.plan().dpi / size.width();
    if (std::max(size.width(), size.height()) * scale > mostPixels) {
        throw io::fileError(
            "write", file,
            "It is past the limit of 16,000 pixels a side. Make it narrower, or lower its dpi.");
    }
    if (io::hasEnding(file, ".png")) {
        QImage image = figure.toImage(qRound(size.width() * scale));
        image.setDotsPerMeterX(qRound(figure.plan().dpi / mmPerInch * 1000));
        image.setDotsPerMeterY(image.dotsPerMeterX());
        writePng(image, path);
        return;
    }
    QBuffer bytes;
    bytes.open(QIODevice::WriteOnly);
    if (io::hasEnding(file, ".svg")) {
        // It takes its size in whole dots, so they are made fine.
        constexpr int dotsPerInch = 2540;
        QSvgGenerator svg(QSvgGenerator::SvgVersion::Svg11);
        svg.setOutputDevice(&bytes);
        svg.setResolution(dotsPerInch);
        svg.setSize((page * (dotsPerInch / mmPerInch)).toSize());
        svg.setViewBox(QRectF({}, size));
        svg.setTitle("Figure");
        svg.setDescription("Made with Voxcaliper");
        QPainter painter(&svg);
        figure.paint(painter, scale);
    } else if (io::hasEnding(file, ".pdf")) {
        QPdfWriter pdf(&bytes);
        pdf.setCreator("Voxcaliper");
        pdf.setResolution(96);
        pdf.setPageLayout({QPageSize(page, QPageSize::Millimeter, {}, QPageSize::ExactMatch),
                           QPageLayout::Portrait,
                           {}});
        QPainter painter(&pdf);
        const double dots = page.width() / mmPerInch * pdf.resolution() / size.width();
        painter.scale(dots, dots);
        figure.paint(painter, scale);
    } else {
        throw io::fileError(
            "write", file,
            "A figure's name ends in .png, .svg or .pdf, and a movie's in .webp or .mp4.");
    }
    io::replaceFile(
        file, [&](std::ostream& stream) { stream.write(bytes.data().constData(), bytes.size()); });
}

} // namespace voxcaliper::ui
