#pragma once

#include "tests/support/testing.h"
#include "tests/support/window.h"

#include <QApplication>
#include <QTemporaryDir>
#include <QTimer>

class QSlider;

namespace voxcaliper::testing {

/// The real window, worked with mouse and keys. Members throw where a step cannot be taken.
class Driver {
public:
    explicit Driver(const Device& device, bool allowsInterop = true);

    ui::MainWindow& window() { return window_; }
    ui::Session& session() const { return window_.session(); }
    ui::ViewGrid& views() const { return window_.views(); }

    /// The visible widget, or the action, with this name.
    template <class Object = QWidget>
    Object* find(const QString& name) const {
        for (Object* object : window_.findChildren<Object*>(name)) {
            if (object->isVisible()) {
                return object;
            }
        }
        throw std::runtime_error("Nothing visible is named " + name.toStdString());
    }

    QString pathOf(const QString& name) const { return folder_.filePath(name); }
    QString write(const QString& name, const Image& image) const;
    /// The first image of a window opens in the Distance task.
    void open(const QStringList& paths);
    void openAsItself(const QStringList& paths);
    /// Until the engine is idle and its result is on screen.
    void settle() const;

    void click(const QString& name) const;
    void type(const QString& name, const QString& text) const;
    void choose(const QString& name, const QString& entry) const;
    void press(Qt::Key key, Qt::KeyboardModifiers modifiers = {}) const;
    void selectLayer(const QString& name) const;
    void toggleLayer(const QString& name) const;
    static void drag(QWidget* widget, Qt::MouseButton button, QPoint from, QPoint to);
    /// Calls `answer` with the next modal dialog, once that is open.
    static void whenAsked(const std::function<void(QWidget&)>& answer);
    /// Presses the button with this text in the next question, whose texts go to `asked`.
    static void whenAskedToDecide(const QString& answer, QString* asked = nullptr,
                                  const std::function<void()>& next = {});
    static void enterPath(QWidget& fileDialog, const QString& path);
    /// Saves the next figure as its dialog first shows it.
    static void whenAskedForAFigure(const QString& path);
    /// Types a path into the next file dialog.
    static void whenAskedForAPath(const QString& path, const std::function<void()>& next = {});

    QString text(const QString& name) const;
    double number(const std::string& step, std::size_t index) const;
    /// What the display server shows of a widget.
    QImage onScreen(const QWidget* widget) const;
    /// Saves the whole display, if VOXCALIPER_SCREENSHOTS names a folder for that.
    static void keepScreenshot(const QString& name);
    QColor colourAt(const QString& view, const Vec3& position) const;

private:
    QTemporaryDir folder_;
    ui::MainWindow window_;
};

/// The largest difference in any colour component, from 0 to 255.
int colourDifference(const QColor& a, const QColor& b);
Index differingPixels(const QImage& a, const QImage& b);

/// A volume of 48 x 40 x 24 voxels at 1 x 1 x 2 mm, whose values fall from 200 at a point by 8 a
/// mm.
Image glowAt(const Vec3& centre);

} // namespace voxcaliper::testing
