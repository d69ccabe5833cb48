#pragma once

#include "tests/support/driver.h"
#include "tests/support/steps.h"

namespace voxcaliper::testing {

/// The window with a task, worked in positions.
class Measurer : public Driver {
public:
    Measurer(const Device& device, const std::string& task, const std::vector<Image>& images)
        : Driver(device) {
        start(task, images);
    }
    explicit Measurer(const Device& device) : Driver(device) {}

    void start(const std::string& task, const std::vector<Image>& images) {
        QStringList paths;
        for (const Image& image : images) {
            paths << write(QString("%1.nrrd").arg(paths.size()), image);
        }
        window().opener().open(paths, documentFor(task));
        settle();
    }

    QPoint pixelAt(const Vec3& position) const {
        return ui::ViewGrid::pixelOf(find("view.axial"), position).toPoint();
    }
    void clickOn(const Vec3& position) const {
        QTest::mouseClick(find("view.axial"), Qt::LeftButton, {}, pixelAt(position));
        settle();
    }
    void dragOver(const Vec3& from, const Vec3& to) const {
        drag(find("view.axial"), Qt::LeftButton, pixelAt(from), pixelAt(to));
        settle();
    }
    void trigger(const QString& name) const {
        find<QAction>(name)->trigger();
        settle();
    }
    std::string exportAs(const QString& action, const QString& name) const {
        action.endsWith("figure") ? whenAskedForAFigure(pathOf(name))
                                  : whenAskedForAPath(pathOf(name));
        trigger("action." + action);
        return pathOf(name).toStdString();
    }
    /// As its tool tip has it, to four digits.
    double figure(const QString& name) const {
        return withDigits(
            find("result." + name)->toolTip().section(": ", -1).section(' ', 0, 0).toDouble(), 4);
    }
    QColor axialAt(const Vec3& position) const { return colourAt("view.axial", position); }
    /// How many pixels of the 3D view pass the test.
    int pixelsIn3d(bool (*holds)(const QColor&)) const {
        const QImage view = onScreen(find("view.3d"));
        int count = 0;
        for (int y = 25; y < view.height() - 50; ++y) {
            for (int x = 70; x < view.width(); ++x) {
                count += holds(view.pixelColor(x, y)) ? 1 : 0;
            }
        }
        return count;
    }
};

inline bool isReddish(const QColor& colour) {
    return colour.red() > colour.green() + 50 && colour.red() > colour.blue();
}

inline bool isGreenish(const QColor& colour) {
    return colour.green() > colour.red() + 40 && colour.green() > colour.blue() + 20;
}

inline bool isBluish(const QColor& colour) {
    return colour.blue() > colour.red() + 50;
}

} // namespace voxcaliper::testing
