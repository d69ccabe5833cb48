#include "tests/support/measurer.h"
#include "ui/figures/movie.h"

#include <QLabel>
#include <QPainter>
#include <QSpinBox>
#include <QSvgRenderer>
#include <QXmlStreamReader>

using namespace voxcaliper;
using namespace voxcaliper::testing;

class FiguresTest : public DeviceSuite {
    Q_OBJECT

    static void openMargin(Measurer& driver) {
        driver.click("sample." + QString::fromStdString(taskNamed("margin").samples.front()));
    }

    static ui::Figure figureOf(
        Measurer& driver, const std::function<void(FigurePlan&)>& change = [](FigurePlan&) {}) {
        FigurePlan plan = ui::figurePlanFor(driver.window().bench());
        change(plan);
        return {driver.window().bench(), plan};
    }

    static QStringList wordsOf(const QByteArray& svg) {
        QStringList words;
        for (QXmlStreamReader xml(svg); !xml.atEnd();) {
            if (xml.readNext() == QXmlStreamReader::StartElement && xml.name() == u"text") {
                words << xml.readElementText();
            }
        }
        return words;
    }

    static double countIn(const QImage& image, bool (*holds)(const QColor&)) {
        double count = 0;
        for (int i = 0; i < image.width() * image.height(); ++i) {
            count += holds(image.pixelColor(i % image.width(), i / image.width())) ? 1 : 0;
        }
        return count;
    }

    static bool isYellow(const QColor& colour) {
        return colour.red() > 230 && colour.green() > 190 && colour.blue() < 110;
    }

private slots:
    void initTestCase() { openDevice(); }

    void theDialogSavesWhatItShowsAtItsSize() {
        Measurer driver(device());
        driver.start("view", {glowAt({24, 20, 24})});
        QString facts;
        Driver::whenAsked([&](QWidget& dialog) {
            for (const char* view : {"figure.coronal", "figure.sagittal", "figure.3d"}) {
                driver.find<QAbstractButton>(view)->click();
            }
            driver.find<QSpinBox>("figure.width")->setValue(127);
            driver.find<QSpinBox>("figure.dpi")->setValue(200);
            QTRY_VERIFY(driver.text("figure.facts").contains("1000"));
            facts = driver.text("figure.facts");
            QVERIFY(!dialog.findChild<QLabel*>("figure.preview")->pixmap().isNull());
            Driver::whenAskedForAPath(driver.pathOf("one.png"));
            driver.find<QAbstractButton>("figure.save")->click();
        });
        driver.trigger("action.figure");
        const QImage figure(driver.pathOf("one.png"));
        VERIFY_CONTAINS(facts, "127 \u00d7 106 mm");
        QCOMPARE(figure.width(), 1000);
        QCOMPARE(figure.dotsPerMeterX(), 7874);
        // The image is 48 mm wide, so a bar of 10 mm is this long.
        const int row = figure.height() - qRound(13.5 * 1000 / 550);
        COMPARE_NEAR(
            countIn(figure.copy(0, row, 400, 1), [](const QColor& ink) { return ink.red() > 200; }),
            10000 / 48.0, 2);

        Driver::whenAskedForAPath(driver.pathOf("kept.voxcal"));
        driver.trigger("action.save");
        Measurer again(device());
        again.openAsItself({driver.pathOf("kept.voxcal")});
        ui::writeFigure(figureOf(again), again.pathOf("again.png"));
        QCOMPARE(differingPixels(QImage(again.pathOf("again.png")), figure), 0);
    }

    void aMarginsFigureIsOfItsLesionWhateverTheViewsShow() {
        Measurer driver(device());
        openMargin(driver);
        const QImage first = figureOf(driver).toImage(1200);
        QCOMPARE_GT(countIn(first, isYellow), 2000);
        driver.window().resize(960, 510);
        driver.views().reveal({1, 1, 1}, driver.views().grid());
        driver.settle();
        QCOMPARE(differingPixels(figureOf(driver).toImage(1200), first), 0);
        const QImage whole =
            figureOf(driver, [](FigurePlan& plan) { plan.area = FigureArea::Whole; }).toImage(1200);
        QCOMPARE_LT(countIn(whole, isYellow), 0.8 * countIn(first, isYellow));
    }

    void wordsAndOutlinesAreVectors() {
        Measurer driver(device());
        openMargin(driver);
        const ui::Figure figure = figureOf(driver, [](FigurePlan& plan) { plan.dpi = 100; });
        ui::writeFigure(figure, driver.pathOf("margin.svg"));
        const QByteArray svg = readBytes(driver.pathOf("margin.svg").toStdString());
        for (const char* word : {"A", "E", "Coronal", "Margin (mm)", "Zone", "Not covered"}) {
            QVERIFY2(wordsOf(svg).contains(word), word);
        }
        VERIFY_CONTAINS(svg.left(300), "width=\"170mm\"");
        QImage lines(figure.size() * 2, QImage::Format_RGB32);
        QPainter painter(&lines);
        QSvgRenderer(QString(svg).remove(QRegularExpression("<image[^>]*>")).toUtf8())
            .render(&painter);
        QCOMPARE_GT(countIn(lines, isYellow), 2000);

        ui::writeFigure(figure, driver.pathOf("margin.pdf"));
        const QByteArray pdf = readBytes(driver.pathOf("margin.pdf").toStdString());
        QVERIFY(pdf.contains("/FontFile2"));
        QVERIFY(pdf.contains("/MediaBox [0 0 482."));
        QVERIFY(!pdf.contains("/DCTDecode"));
        VERIFY_CONTAINS(errorOf([&] { ui::writeFigure(figure, driver.pathOf("margin.gif")); }),
                        ".png, .svg or .pdf");
    }

    void aSegmentsNameStaysText() {
        Measurer driver(device());
        Image labels = ballMask(gridOf({30, 30, 1}), {15, 15, 0}, 9);
        labels.segmentation =
            std::make_shared<Segmentation>(Segmentation{{{"<b>a & b</b>", {1, 0, 0}}}});
        driver.openAsItself({driver.write("named.seg.nrrd", labels)});
        ui::writeFigure(figureOf(driver), driver.pathOf("named.svg"));
        const QByteArray svg = readBytes(driver.pathOf("named.svg").toStdString());
        QVERIFY(wordsOf(svg).contains("<b>a & b</b>"));
        QVERIFY(!svg.contains("named"));
    }

    void moviesHaveAFrameForEachStep() {
        using enum ui::MoviePlan::Kind;
        Measurer driver(device());
        const auto framesOf = [&](ui::MoviePlan::Kind kind, bool goesOn = true) {
            ui::Workbench& bench = driver.window().bench();
            ui::writeMovie(bench, ui::figurePlanFor(bench), {kind, 200, 1},
                           driver.pathOf("movie.webp"),
                           [&](double share) { return goesOn || share < 0.5; });
            return readBytes(driver.pathOf("movie.webp").toStdString()).count("ANMF");
        };
        // Off the middle between two slices, since WebP joins equal frames.
        driver.start("view", {glowAt({10, 14, 22})});
        QCOMPARE(framesOf(Turntable), 20);
        QCOMPARE(framesOf(Slices), 24);
        VERIFY_CONTAINS(errorOf([&] { framesOf(TimeLapse); }), "only one time point");
        const QByteArray whole = readBytes(driver.pathOf("movie.webp").toStdString());
        QVERIFY_THROWS_EXCEPTION(Cancelled, framesOf(Turntable, false));
        QCOMPARE(readBytes(driver.pathOf("movie.webp").toStdString()), whole);

        driver.openAsItself({referencePath("files/film.tif").c_str()});
        const Document before = driver.session().document();
        const std::string lastStep = driver.session().history().undoLabel();
        QCOMPARE(framesOf(TimeLapse), 3);
        QVERIFY(driver.session().document() == before);
        QCOMPARE(driver.session().history().undoLabel(), lastStep);
    }

    void aTurntableComesRound() {
        Measurer driver(device());
        driver.start("view", {ballMask(glowAt({}).geometry, {10, 20, 24}, 6)});
        ui::Figure figure = figureOf(driver, [](FigurePlan& plan) {
            plan.area = FigureArea::Whole;
            plan.hasDirections = false;
            plan = ui::planForMovie(plan, ui::MoviePlan::Kind::Turntable);
        });
        const auto onTheLeft = [&](double share) {
            figure.turnTo(share);
            const QImage frame = figure.toImage(300);
            return countIn(frame.copy(0, 0, 150, frame.height()), isReddish) /
                   countIn(frame, isReddish);
        };
        QCOMPARE(onTheLeft(0), 1.0);
        QCOMPARE(onTheLeft(0.5), 0.0);
    }
};

TEST_SUITE(FiguresTest)
#include "figures_test.moc"
