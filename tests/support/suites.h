#pragma once

#include <QObject>

#include <memory>

/// Many suites share one program, since each program costs seconds to compile, link and lint.
namespace voxcaliper::testing {

/// The suite in `gaussian_test.cpp` is named `gaussian`.
struct SuiteEntry {
    SuiteEntry(const char* file, std::unique_ptr<QObject> (*make)());
};

/// Runs the suite that the first argument names. The other arguments are QtTest's.
int runNamedSuite(const QStringList& arguments);

} // namespace voxcaliper::testing

#define TEST_SUITE(Suite)                                                                          \
    const voxcaliper::testing::SuiteEntry entryOf##Suite(                                          \
        __FILE__, []() -> std::unique_ptr<QObject> { return std::make_unique<Suite>(); });
