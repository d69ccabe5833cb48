#include "tests/support/driver.h"

#include <QAbstractButton>
#include <QComboBox>
#include <QFileDialog>
#include <QLabel>
#include <QLineEdit>
#include <QListWidget>
#include <QScreen>
#include <QSettings>

namespace voxcaliper::testing {

namespace {

constexpr int patienceMs = 30'000;

QRect rowOf(const QListWidget& list, const QString& name) {
    const QList<QListWidgetItem*> items = list.findItems(name, Qt::MatchExactly);
    if (items.isEmpty()) {
        throw std::runtime_error("There is no layer " + name.toStdString());
    }
    return list.visualItemRect(items.front());
}

} // namespace

Driver::Driver(const Device& device, bool allowsInterop)
    : window_({device.isCuda() ? "cuda" : "cpu", allowsInterop}) {
    window_.setGeometry(0, 0, 1100, 720);
    window_.show();
    window_.activateWindow();
    if (!QTest::qWaitForWindowActive(&window_)) {
        throw std::runtime_error("The window did not appear.");
    }
}

QString Driver::write(const QString& name, const Image& image) const {
    io::writeImage(pathOf(name).toStdString(), image);
    return pathOf(name);
}

void Driver::open(const QStringList& paths) {
    const bool isFirst = session().document().isEmpty();
    window_.opener().open(paths, isFirst ? std::optional(documentFor("distance")) : std::nullopt);
    settle();
}

void Driver::openAsItself(const QStringList& paths) {
    window_.opener().open(paths);
    settle();
}

void Driver::settle() const {
    // A result can change the layout, which then resizes the views.
    const auto staysSettled = [&] {
        for (int i = 0; i < 3 && window_.isSettled(); ++i) {
            QCoreApplication::processEvents();
        }
        return window_.isSettled();
    };
    if (!QTest::qWaitFor(staysSettled, patienceMs)) {
        throw std::runtime_error("The window did not settle.");
    }
}

void Driver::click(const QString& name) const {
    QWidget* widget = find(name);
    // A check box may be wider than its text.
    const int x = widget->inherits("QCheckBox") ? 8 : widget->width() / 2;
    QTest::mouseClick(widget, Qt::LeftButton, {}, {x, widget->height() / 2});
    settle();
}

void Driver::type(const QString& name, const QString& text) const {
    auto* field = find<QLineEdit>(name);
    QTest::keyClick(field, Qt::Key_A, Qt::ControlModifier);
    QTest::keyClicks(field, text);
    QTest::keyClick(field, Qt::Key_Return);
    settle();
}

void Driver::choose(const QString& name, const QString& entry) const {
    auto* combo = find<QComboBox>(name);
    const int index = std::max(combo->findText(entry), combo->findData(entry));
    if (index < 0) {
        throw std::runtime_error("There is no entry " + entry.toStdString());
    }
    combo->showPopup();
    combo->view()->setCurrentIndex(combo->model()->index(index, 0));
    QTest::keyClick(combo->view(), Qt::Key_Return);
    settle();
}

void Driver::press(Qt::Key key, Qt::KeyboardModifiers modifiers) const {
    window_.windowHandle()->requestActivate();
    if (!QTest::qWaitForWindowActive(window_.windowHandle())) {
        throw std::runtime_error("The window did not take the keyboard.");
    }
    if (QWidget* field = qobject_cast<QLineEdit*>(window_.focusWidget())) {
        field->clearFocus();
    }
    QTest::keyClick(window_.windowHandle(), key, modifiers);
    settle();
}

void Driver::selectLayer(const QString& name) const {
    const auto* list = find<QListWidget>("layers");
    QTest::mouseClick(list->viewport(), Qt::LeftButton, {}, rowOf(*list, name).center());
}

void Driver::toggleLayer(const QString& name) const {
    const auto* list = find<QListWidget>("layers");
    QTest::mouseClick(list->viewport(), Qt::LeftButton, {}, {14, rowOf(*list, name).center().y()});
    settle();
}

void Driver::drag(QWidget* widget, Qt::MouseButton button, QPoint from, QPoint to) {
    QTest::mousePress(widget, button, {}, from);
    QTest::mouseMove(widget, (from + to) / 2);
    QTest::mouseMove(widget, to);
    QTest::mouseRelease(widget, button, {}, to);
}

void Driver::whenAsked(const std::function<void(QWidget&)>& answer) {
    QTimer::singleShot(10, qApp, [answer] {
        if (QWidget* dialog = QApplication::activeModalWidget()) {
            answer(*dialog);
        } else {
            whenAsked(answer);
        }
    });
}

void Driver::whenAskedToDecide(const QString& answer, QString* asked,
                               const std::function<void()>& next) {
    whenAsked([=](QWidget& dialog) {
        for (const QLabel* label : asked ? dialog.findChildren<QLabel*>() : QList<QLabel*>()) {
            *asked += label->textFormat() == Qt::PlainText ? label->text() + ' ' : "";
        }
        keepScreenshot("question " + answer);
        const auto buttons = dialog.findChildren<QAbstractButton*>();
        const auto button = std::ranges::find_if(
            buttons, [&](auto* each) { return each->text().startsWith(answer); });
        if (button == buttons.end()) {
            qFatal("There is no answer %s.", qPrintable(answer));
        }
        QTest::mouseClick(*button, Qt::LeftButton);
        if (next) {
            next();
        }
    });
}

void Driver::keepScreenshot(const QString& name) {
    if (const QString folder = qEnvironmentVariable("VOXCALIPER_SCREENSHOTS"); !folder.isEmpty()) {
        QTest::qWait(300);
        QApplication::primaryScreen()
            ->grabWindow(0, 0, 0, 1100, 720)
            .save(folder + '/' + name + ".png");
    }
}

void Driver::enterPath(QWidget& fileDialog, const QString& path) {
    fileDialog.findChild<QListView*>("listView")->clearSelection(); // As typing would.
    auto* field = fileDialog.findChild<QLineEdit*>("fileNameEdit");
    field->setText(path);
    QTest::keyClick(field, Qt::Key_Return);
}

void Driver::whenAskedForAPath(const QString& path, const std::function<void()>& next) {
    whenAsked([path, next](QWidget& dialog) {
        enterPath(dialog, path);
        if (next) {
            next();
        }
    });
}

void Driver::whenAskedForAFigure(const QString& path) {
    whenAsked([path](QWidget& dialog) {
        whenAskedForAPath(path);
        dialog.findChild<QAbstractButton*>("figure.save")->click();
    });
}

QString Driver::text(const QString& name) const {
    return find(name)->property("text").toString();
}

double Driver::number(const std::string& step, std::size_t index) const {
    return session().preview()->steps.at(step).numbers.at(index).value;
}

QImage Driver::onScreen(const QWidget* widget) const {
    // A round trip waits for the server, and may bring events that ask for another frame.
    const auto isPresented = [this] {
        for (int i = 0; i < 3 && !views().isStale(); ++i) {
            QGuiApplication::sync();
        }
        return !views().isStale();
    };
    if (!QTest::qWaitFor(isPresented, patienceMs)) {
        throw std::runtime_error("The views were not presented.");
    }
    const QPoint corner = widget->mapTo(&window_, QPoint());
    return window_.screen()
        ->grabWindow(window_.winId(), corner.x(), corner.y(), widget->width(), widget->height())
        .toImage();
}

QColor Driver::colourAt(const QString& view, const Vec3& position) const {
    const QImage picture = onScreen(find(view));
    const QPointF pixel = ui::ViewGrid::pixelOf(find(view), position) * picture.devicePixelRatio();
    return picture.pixelColor(static_cast<int>(pixel.x()), static_cast<int>(pixel.y()));
}

int colourDifference(const QColor& a, const QColor& b) {
    return std::max({std::abs(a.red() - b.red()), std::abs(a.green() - b.green()),
                     std::abs(a.blue() - b.blue())});
}

Index differingPixels(const QImage& a, const QImage& b) {
    if (a.size() != b.size() || a.isNull()) {
        throw std::runtime_error("The pictures differ in size, or are empty.");
    }
    Index count = 0;
    for (int y = 0; y < a.height(); ++y) {
        for (int x = 0; x < a.width(); ++x) {
            count += a.pixel(x, y) != b.pixel(x, y) ? 1 : 0;
        }
    }
    return count;
}

Image glowAt(const Vec3& centre) {
    Geometry grid = gridOf({48, 40, 24}, {1, 1, 2});
    grid.isAnatomical = true;
    std::vector<float> values(voxelCount(grid.size));
    for (Index i = 0; i < std::ssize(values); ++i) {
        const Vec3 position = grid.positionOf(asPoint(voxelAt(grid.size, i)));
        values[i] = static_cast<float>(std::max(0.0, 200 - 8 * length(position - centre)));
    }
    return imageOf(grid, values);
}

} // namespace voxcaliper::testing
