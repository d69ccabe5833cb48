#include "tests/support/driver.h"
#include "ui/shell/theme.h"

#include <QAbstractButton>
#include <QAction>
#include <QClipboard>
#include <QComboBox>
#include <QFileDialog>
#include <QLineEdit>
#include <QLockFile>
#include <QScrollBar>
#include <QSettings>
#include <QSplitter>
#include <QTextBrowser>
#include <QTreeWidget>

using namespace voxcaliper;
using namespace voxcaliper::testing;

/// Help, the command palette, and what the window remembers.
class ComfortTest : public DeviceSuite {
    Q_OBJECT

    static void whenAskedToType(const QString& text, const std::function<void()>& next = {}) {
        Driver::whenAsked([=](QWidget& dialog) {
            auto* field = dialog.findChild<QLineEdit*>();
            QTest::keyClicks(field, text);
            Driver::keepScreenshot("typed " + text);
            QTest::keyClick(field, Qt::Key_Return);
            if (next) {
                next();
            }
        });
    }

    static void command(const Driver& driver, const QString& words,
                        const std::function<void()>& next = {}) {
        whenAskedToType(words, next);
        driver.press(Qt::Key_P, Qt::ControlModifier);
    }

    static void openGlow(Driver& driver) {
        driver.open({driver.write("glow.nrrd", glowAt({20, 20, 24}))});
    }

private slots:
    void initTestCase() { openDevice(); }

    void cleanup() {
        QSettings().clear();
        ui::applyTheme(ui::Theme::Dark);
    }

    void goesOnWhileItsSettingsWaitForTheDisk() {
        const QString file = QSettings().fileName();
        QFileInfo(file).dir().mkpath(".");
        const auto isOnDisk = [&] {
            QFile stored(file);
            return stored.open(QFile::ReadOnly) && stored.readAll().contains("glow.nrrd");
        };
        {
            Driver driver(device());
            QLockFile anotherWriter(file + ".lock");
            QVERIFY(anotherWriter.tryLock());
            Driver::whenAskedForAPath(driver.write("glow.nrrd", glowAt({20, 20, 24})));
            driver.press(Qt::Key_O, Qt::ControlModifier);
            driver.press(Qt::Key_W, Qt::ControlModifier);
            VERIFY_CONTAINS(driver.find<QAbstractButton>("recent")->text(), "glow.nrrd");
            QVERIFY(!isOnDisk());
        }
        QVERIFY(isOnDisk());
    }

    void thePaletteRunsOnlyWhatIsEnabled() {
        Driver driver(device());
        Driver::whenAsked([&](QWidget& dialog) {
            const auto* list = dialog.findChild<QTreeWidget*>();
            const auto saves = list->findItems("Save", Qt::MatchContains).size();
            const auto opens = list->findItems("Open", Qt::MatchContains).size();
            dialog.close();
            QCOMPARE(saves, 0);
            QCOMPARE_GT(opens, 0);
        });
        driver.press(Qt::Key_P, Qt::ControlModifier);
        openGlow(driver);
        command(driver, "MEDIAN add");
        QCOMPARE(driver.session().document().pipeline.step("median").id, "median");

        Driver::whenAsked([](QWidget& dialog) {
            auto* field = dialog.findChild<QLineEdit*>();
            QTest::keyClicks(field, "task:");
            QTest::keyClick(field, Qt::Key_Down);
            Driver::keepScreenshot("palette");
            QTest::keyClick(field, Qt::Key_Return);
        });
        driver.press(Qt::Key_P, Qt::ControlModifier | Qt::ShiftModifier);
        QCOMPARE(taskOf(driver.session().document()), tasks()[1].id);
    }

    void arrowKeysAndTheWheelLeaveTheTaskAlone() {
        Driver driver(device());
        openGlow(driver);
        const Index slice = driver.views().crosshairVoxel()[2];
        driver.press(Qt::Key_Down);
        QCOMPARE(std::abs(driver.views().crosshairVoxel()[2] - slice), 1);
        QTest::wheelEvent(driver.window().windowHandle(),
                          driver.find("task")->mapTo(&driver.window(), QPoint(9, 9)), {0, -120});
        QCOMPARE(taskOf(driver.session().document()), "distance");
    }

    void aNoticeTakesNoRoomFromViewsOrTable() {
        Driver driver(device());
        driver.window().resize(1366, 700);
        openGlow(driver);
        for (const char* task : {"Split", "Distance"}) {
            driver.choose("task", task);
            const auto sizes = [&] {
                QApplication::processEvents();
                return QList{driver.find("view.axial")->size(),
                             driver.window().findChild<QWidget*>("objects.table")->size()};
            };
            const QList<QSize> before = sizes();
            emit driver.session().informed("Saved <b>" + QString("long_name_").repeated(12) + ".");
            QCOMPARE(sizes(), before);
            const auto* text = driver.find<QTextEdit>("banner.text");
            VERIFY_CONTAINS(text->toPlainText(), "<b>");
            QTRY_COMPARE_LE(text->document()->size().height(), text->viewport()->height());
            QCOMPARE_LE(text->document()->size().width(), text->viewport()->width());
            QCOMPARE(sizes(), before);
        }
    }

    void everyShortcutIsListed() {
        Driver driver(device());
        openGlow(driver);
        QStringList keys;
        Driver::whenAsked([&](QWidget& dialog) {
            for (QTreeWidgetItemIterator row(dialog.findChild<QTreeWidget*>()); *row != nullptr;
                 ++row) {
                keys << (*row)->text(1).split(" or ");
            }
            Driver::keepScreenshot("shortcuts");
            dialog.close();
        });
        driver.press(Qt::Key_Slash, Qt::ControlModifier);
        for (const QAction* action : driver.window().findChildren<QAction*>()) {
            for (const QKeySequence& own : action->shortcuts()) {
                QVERIFY2(keys.contains(own.toString(QKeySequence::NativeText)),
                         qPrintable(action->text()));
            }
        }
    }

    void eachTaskHasItsPageAndEachLinkItsPlace() {
        Driver driver(device());
        driver.open({driver.write("dot.nrrd", imageOf(gridOf({4, 4, 1}), Mask(16)))});
        for (const Task& task : tasks()) {
            driver.find<QAction>(QString::fromStdString("action.task." + task.id))->trigger();
            driver.press(Qt::Key_F1);
            const auto* page = driver.find<QTextBrowser>("manual");
            QCOMPARE(page->source().fileName().toStdString(), task.page);
            VERIFY_CONTAINS(page->toHtml(), "<img");
            Driver::keepScreenshot(QString::fromStdString("help " + task.id));
            page->window()->close();
        }
        driver.press(Qt::Key_F1);
        auto* page = driver.find<QTextBrowser>("manual");
        QSet<QString> places;
        QSet<QString> links;
        for (const QString& name : QDir(":/docs").entryList()) {
            places << name;
            if (name.endsWith(".md")) {
                page->setSource(QUrl("qrc:/docs/" + name));
                for (const auto& match :
                     QRegularExpression("(name|href|src)=\"([^\"]+)").globalMatch(page->toHtml())) {
                    const QString value = match.captured(2);
                    if (match.captured(1) == "name") {
                        places << name + '#' + value;
                    } else {
                        links << (value.startsWith('#') ? name + value : value);
                    }
                }
            }
        }
        QCOMPARE_GT(links.size(), 20);
        QCOMPARE(QStringList((links - places).values()).join(' '), "");
        page->setSource(QUrl("qrc:/docs/viewing.md#layers"));
        QCOMPARE_GT(page->verticalScrollBar()->value(), 0);
    }

    void aboutCopiesTheDeviceAndOpenGl() {
        const Driver driver(device());
        command(driver, "about", [] {
            Driver::whenAsked([](QWidget& dialog) {
                QTest::mouseClick(dialog.findChild<QAbstractButton*>("about.copy"), Qt::LeftButton);
                Driver::keepScreenshot("about");
                dialog.close();
            });
        });
        VERIFY_CONTAINS(QApplication::clipboard()->text(), QString::fromStdString(device().name()));
        VERIFY_CONTAINS(QApplication::clipboard()->text(),
                        QRegularExpression("OpenGL: .*[0-9][.][0-9]"));
    }

    void theNextWindowHasTheLayoutAndTheFolder() {
        QString folder;
        int width = 0;
        const Driver keeper(device());
        {
            Driver first(device());
            folder = QFileInfo(keeper.pathOf("glow.nrrd")).absolutePath();
            Driver::whenAskedForAPath(keeper.write("glow.nrrd", glowAt({20, 20, 24})));
            first.press(Qt::Key_O, Qt::ControlModifier);
            QWidget* handle = first.find<QSplitter>("splitter.columns")->handle(1);
            QTest::mousePress(handle, Qt::LeftButton);
            QTest::mouseMove(handle, handle->rect().center() + QPoint(60, 0));
            QTest::mouseRelease(handle, Qt::LeftButton);
            width = first.find<QSplitter>("splitter.columns")->sizes().front();
            QCOMPARE_GT(width, 320);
            command(first, "light theme");
            first.window().resize(1150, 700);
            QVERIFY(first.window().close());
        }
        ui::applyTheme(ui::Theme::Dark);
        QCOMPARE(ui::MainWindow({"cpu"}).size(), QSize(1150, 700));
        QCOMPARE_GT(QApplication::palette().base().color().value(), 200);

        Driver second(device());
        openGlow(second);
        QCOMPARE(second.find<QSplitter>("splitter.columns")->sizes().front(), width);
        Driver::whenAskedForAPath(second.pathOf("elsewhere.voxcal"));
        second.press(Qt::Key_S, Qt::ControlModifier);
        QString offered;
        Driver::whenAsked([&](QWidget& dialog) {
            offered = qobject_cast<QFileDialog*>(&dialog)->directory().path();
            dialog.close();
        });
        second.press(Qt::Key_O, Qt::ControlModifier);
        QCOMPARE(offered, folder);
    }

    void aPresetKeepsItsWiringOrIsRefused() {
        Driver driver(device());
        const QString glow = driver.write("glow.nrrd", glowAt({20, 20, 24}));
        driver.open({glow, driver.write("other.nrrd", glowAt({24, 20, 24}))});
        driver.session().edit(
            "", [](Document& document) { document.pipeline.connect("smooth", "image", "image2"); });
        const Pipeline steps = driver.session().document().pipeline;
        command(driver, "save preset", [] { whenAskedToType("Second"); });
        command(driver, "task: view");
        command(driver, "presets: second");
        QVERIFY(driver.session().document().pipeline == steps);

        Driver alone(device());
        alone.open({glow});
        command(alone, "presets: second");
        VERIFY_CONTAINS(alone.window().banner().text(), "a layer that is not open");
        QVERIFY(alone.session().document().pipeline == taskNamed("distance").pipeline);
    }

    void presetsOutlastTheWindow() {
        Pipeline steps;
        {
            Driver first(device());
            openGlow(first);
            first.type("threshold.level.field", "123");
            steps = first.session().document().pipeline;
            command(first, "save preset", [] { whenAskedToType("R&D a/b"); });
            first.selectLayer("glow.nrrd");
            first.type("layer.width", "50");
            whenAskedToType("Narrow");
            first.choose("layer.window", "Save as a preset\u2026");
        }
        Driver second(device());
        openGlow(second);
        QVERIFY(second.session().document().pipeline != steps);
        command(second, "presets: R&D");
        QVERIFY(second.session().document().pipeline == steps);
        command(second, "delete preset R&D");
        second.press(Qt::Key_Z, Qt::ControlModifier);
        command(second, "presets: R&D");
        QVERIFY(second.session().document().pipeline != steps);

        second.selectLayer("glow.nrrd");
        second.choose("layer.window", "Narrow");
        QCOMPARE(second.text("layer.width"), "50");
        second.choose("layer.window", "Delete this preset");
        QCOMPARE(second.find<QComboBox>("layer.window")->findText("Narrow"), -1);
    }
};

TEST_SUITE(ComfortTest)
#include "comfort_test.moc"
