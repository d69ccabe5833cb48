#include "engine/data/readable.h"
#include "tests/support/testing.h"

using namespace voxcaliper;

class ReadableTest : public QObject {
    Q_OBJECT

    static QString textOf(const NamedNumber& number) {
        return QString::fromStdString(readableText(number)).replace(QChar(0x202f), '_');
    }

private slots:
    void writesQuantitiesAsPeopleDo_data() {
        QTest::addColumn<double>("value");
        QTest::addColumn<QString>("unit");
        QTest::addColumn<QString>("text");
        for (const auto& [value, unit, text] : {std::tuple{40461002.0, "mm³", "40.5 L"},
                                                {1534.2, "mm³", "1.53 mL"},
                                                {999.4, "mm³", "999 mm³"},
                                                {2.1234, "mm", "2.12 mm"},
                                                {-6.5, "mm", "-6.50 mm"},
                                                {9.9996, "um", "10.0 µm"},
                                                {0.18869, "mm", "0.189 mm"},
                                                {2655.96, "um³", "2656 µm³"},
                                                {12345.0, "mm²", "123 cm²"},
                                                {0.000477, "/px²", "477 /megapixel"},
                                                {0.0021, "/um²", "2100 /mm²"},
                                                {40461002.0, "", "40_461_002"},
                                                {125.0, "", "125"},
                                                {0.0, "mm", "0 mm"},
                                                {-1.234e-12, "", "-1.23e-12"},
                                                {infinity, "mm", "∞ mm"},
                                                {std::nan(""), "mm", "–"}}) {
            QTest::newRow(text) << value << unit << text;
        }
    }
    void writesQuantitiesAsPeopleDo() {
        QFETCH(const double, value);
        QFETCH(const QString, unit);
        QFETCH(const QString, text);
        QCOMPARE(textOf({.value = value, .unit = unit.toStdString()}), text);
    }

    void aFractionIsAllOrNothingOnlyWhereItIs() {
        for (const auto& [value, text] : {std::pair{0.07862, "7.9 %"},
                                          {0.0, "0 %"},
                                          {1.0, "100 %"},
                                          {0.99996, "99.996 %"},
                                          {0.00002, "0.002 %"}}) {
            QCOMPARE(textOf(fraction("", "", value)), text);
        }
    }

    void takesTheDecimalMarkAndWords() {
        QCOMPARE(readableText({.value = 2.125, .unit = "mm", .digits = 4}, ","), "2,125 mm");
        QCOMPARE(textOf({.value = 0, .words = "Not reached"}), "Not reached");
    }

    void everyVolumeReadsBackWithinItsRounding() {
        const QMap<QString, double> cubicMillimetresIn{{"mm³", 1}, {"mL", 1e3}, {"L", 1e6}};
        for (const double place : testing::noise(2000, 5)) {
            const double volume = std::pow(10, 16 * place - 5);
            const QStringList parts =
                textOf({.value = volume, .unit = "mm³"}).remove('_').split(' ');
            COMPARE_NEAR(parts[0].toDouble() * cubicMillimetresIn[parts[1]] / volume, 1, 0.005);
        }
    }
};

TEST_SUITE(ReadableTest)
#include "readable_test.moc"
