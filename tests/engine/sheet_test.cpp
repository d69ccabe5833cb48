#include "engine/io/sheet.h"

#include "tests/support/testing.h"

using namespace voxcaliper;
using namespace voxcaliper::testing;

namespace {

std::vector<double> numbersOfSheet(const std::string& text) {
    const Sheet sheet(
        text, [](const Sheet& head) { return head.column({"xmin"}) && head.column({"y"}); },
        "x_min and y");
    return sheet.numbersIn({sheet.column({"xmin"}).value_or(0), sheet.column({"y"}).value_or(0)});
}

} // namespace

class SheetTest : public QObject {
    Q_OBJECT

private slots:
    void readsWhatSpreadsheetsSave() {
        const char* quoted =
            "Boxes, \"day\" "
            "2\n,\n\"XMIN\",\"note\",\"y\"\n\"1,5\",\"a,\n\"\"b\"\"\",\u22122\n\"1.234,25\",,\"0,"
            "125\"\n";
        for (const char* text :
             {"x_min,y\n1.5,-2\n1234.25,0.125\n", "\xef\xbb\xbfY,X Min\r\n-2,1.5\r\n0.125,1234.25",
              "sep=;\rx_min;y;\r1,5;-2;\r;;\r\r1\u202f234,25;0,125;\r", quoted,
              "x-min\t y \n +1.50\u00a0\t-2e0\n1,234.25\t.125\n"}) {
            QCOMPARE(numbersOfSheet(text), (std::vector{1.5, -2.0, 1234.25, 0.125}));
        }
        QCOMPARE(numbersOfSheet("x_min,y\n1.234,2\n"), (std::vector{1.234, 2.0}));
        QCOMPARE(numbersOfSheet("x_min;y\n1.234;2,5\n"), (std::vector{1234.0, 2.5}));
        QVERIFY(std::ranges::all_of(numbersOfSheet("x_min,y\n1.2.3,3 mm\n+-1\n"),
                                    [](double value) { return std::isnan(value); }));
    }

    void namesWhatIsAmbiguousOrWrong() {
        for (const auto& [text, cause] : std::vector<std::pair<std::string, QString>>{
                 {"x_min;y\n1;1.234\n", "\"1.234\" in line 2"},
                 {"x_min,y\n1,\"1,234\"\n", "\"1,234\" in line 2"},
                 {"x_min;y\n1,5;2\n\n1;2.5\n", "\"2.5\" in line 4 and \"1,5\" in line 2"},
                 {"x_min,y\n1,2\n\"3,4\n", "line 3 is never closed"},
                 {"x_min (mm),y\n1,2\n", "no header with the columns x_min and y"},
                 {std::string("\xff\xfex\0", 4), "UTF-8"}}) {
            VERIFY_CONTAINS(errorOf([typed = text] { numbersOfSheet(typed); }), cause);
        }
    }
};

TEST_SUITE(SheetTest)
#include "sheet_test.moc"
