#include "engine/project/project.h"
#include "tests/support/monkey.h"

#include <QAction>
#include <QDesktopServices>
#include <QDir>
#include <QDrag>
#include <QMimeData>

using namespace voxcaliper;
using namespace voxcaliper::testing;

class MonkeyTest : public DeviceSuite {
    Q_OBJECT

    static QStringList writeFiles(const Driver& driver) {
        const Geometry grid = gridOf({120, 90, 1});
        const Mask discs = asBytes(paintDiscs(
            grid, {{{30, 30, 0}, 14}, {{52, 38, 0}, 12}, {{90, 60, 0}, 9}, {{115, 20, 0}, 10}}));
        Mask labels(discs.size());
        for (std::size_t i = 0; i < discs.size(); ++i) {
            labels[i] = discs[i] > 128 ? 1 + i % 120 / 40 : 0;
        }
        QDir(driver.pathOf("")).mkdir("pictures");
        writeBytes(driver.pathOf("cut.nrrd").toStdString(), "NRRD0004\n");
        writeBytes(
            driver.pathOf("boxes.csv").toStdString(),
            "x_min,y_min,x_max,y_max,score\n16,16,44,44,0.9\n18,16,45,45,0.6\n80,50,99,69,0.4\n");
        return {driver.write("glow.nrrd", glowAt({20, 20, 24})),
                driver.write("other glow.nii.gz", glowAt({26, 18, 20})),
                driver.write("pictures/discs.png", imageOf(grid, discs)),
                driver.write("pictures/labels.png", imageOf(grid, labels)),
                driver.write("blank.nrrd", imageOf(gridOf({7, 1, 3}), Mask(21))),
                driver.pathOf("pictures"),
                driver.pathOf("boxes.csv"),
                driver.pathOf("cut.nrrd")};
    }

    static std::string textOf(const Document& document) { return formatProject({document}, "/"); }

    /// A link in the manual, or a study's report, must start no browser.
    Q_INVOKABLE void ignore(const QUrl& /*address*/) {}

    /// A file that was still opening may ask a question, which nobody else would answer.
    static void openIfEmpty(Driver& driver, const QString& file) {
        QTimer refuser;
        connect(&refuser, &QTimer::timeout, &refuser, [] {
            if (QWidget* dialog = QApplication::activeModalWidget()) {
                dialog->close();
            }
        });
        refuser.start(20);
        driver.settle();
        if (driver.session().document().isEmpty()) {
            driver.open({file});
        }
    }

private slots:
    void initTestCase() {
        openDevice();
        for (const char* scheme : {"file", "http", "https"}) {
            QDesktopServices::setUrlHandler(scheme, this, "ignore");
        }
    }

    void endsADragThatItLeftOpen() {
        Driver driver(device());
        bool isAbandoned = false;
        QTimer::singleShot(0, &driver.window(), [&] {
            auto* drag = new QDrag(&driver.window());
            drag->setMimeData(new QMimeData);
            QTimer::singleShot(10'000, drag, [&] {
                isAbandoned = true;
                QDrag::cancel();
            });
            drag->exec();
        });
        Monkey(driver, {}, 1).play(0);
        QVERIFY(!isAbandoned);
    }

    void leavesADocumentThatSavesAndReopens_data() {
        QTest::addColumn<int>("seed");
        for (const QString& seed :
             qEnvironmentVariable("VOXCALIPER_MONKEY_SEEDS", "1").split(' ')) {
            QTest::newRow(qPrintable(seed)) << seed.toInt();
        }
    }

    void leavesADocumentThatSavesAndReopens() {
        constexpr int round = 100;
        QFETCH(int, seed);
        const int actions = qEnvironmentVariable("VOXCALIPER_MONKEY_ACTIONS", "300").toInt();
        Driver driver(device());
        const QStringList files = writeFiles(driver);
        QDir::setCurrent(driver.pathOf("")); // What it types may be taken for a path.
        delete driver.window().findChild<QAction*>("action.quit");
        Monkey monkey(driver, files, seed);
        // Each round starts another task, since few random commands would.
        for (int done = 0; done < actions; done += round) {
            const int turn = seed + done / round;
            if (driver.session().document().isEmpty()) {
                openIfEmpty(driver, files[turn % 3]);
            }
            const std::string& task = tasks()[turn % tasks().size()].id;
            driver.window()
                .findChild<QAction*>("action.task." + QString::fromStdString(task))
                ->trigger();
            monkey.play(round);
            // Full HD at a scale of 1.5, less a title bar and a panel.
            const QSize least = driver.window().minimumSizeHint();
            QCOMPARE(least.boundedTo({1280, 650}), least);
            if (const Document& document = driver.session().document(); !document.isEmpty()) {
                QCOMPARE(textOf(parseProject(textOf(document), "/").document), textOf(document));
            }
        }
        qInfo() << monkey.tally();
        QCOMPARE_GE(monkey.tally().size(), 7);

        openIfEmpty(driver, files.front());
        Driver::keepScreenshot(QString("monkey%1").arg(seed));
        const QString path = driver.pathOf("last.voxcal");
        Driver::whenAskedForAPath(path);
        QVERIFY(driver.window().keeper().saveAs());
        const Document saved = driver.session().document();
        QCOMPARE(textOf(readProject(path.toStdString()).document), textOf(saved));
        driver.open({path});
        QCOMPARE_NE(driver.session().document().opening(), saved.opening());
        QVERIFY(driver.session().document().pipeline == saved.pipeline);
        QVERIFY(driver.session().preview());
    }
};

TEST_SUITE(MonkeyTest)
#include "monkey_test.moc"
