#include "tests/support/suites.h"

#include <QFileInfo>
#include <QMap>
#include <QTest>

namespace voxcaliper::testing {

namespace {

auto& suites() {
    static QMap<QString, std::unique_ptr<QObject> (*)()> all;
    return all;
}

} // namespace

SuiteEntry::SuiteEntry(const char* file, std::unique_ptr<QObject> (*make)()) {
    suites()[QFileInfo(QString(file)).fileName().remove("_test.cpp")] = make;
}

int runNamedSuite(const QStringList& arguments) {
    const auto make = suites().value(arguments.value(1));
    if (make == nullptr) {
        qCritical("Name a suite: %s", qPrintable(suites().keys().join(' ')));
        return 2;
    }
    return QTest::qExec(make().get(), arguments.mid(1));
}

} // namespace voxcaliper::testing
