#pragma once

#include "engine/io/image_file.h"
#include "tests/support/scenes.h"
#include "tests/support/suites.h"

#include <QJsonObject>
#include <QTest>

#include "engine/sources/sources.h"
#include <filesystem>

namespace voxcaliper::testing {

/// A suite that runs on the device that VOXCALIPER_TEST_DEVICE names, the CPU by default.
class DeviceSuite : public QObject {
protected:
    /// For `initTestCase`: skips the suite where CUDA is asked for and there is no card.
    void openDevice();
    const Device& device() const { return device_; }

private:
    Device device_;
};

std::filesystem::path referencePath(const std::string& name);
QJsonObject referenceAnswers();
/// One of the files that reference_files.py and reference_dicom.py write.
Loaded loadReference(const std::string& name, const ReadOptions& options = {});
Image readReference(const std::string& name, const ReadOptions& options = {});
/// What most of those hold: x + 10y + 100z over 6 x 5 voxels a slice.
std::vector<double> ramp(int slices, double offset = 0);
QString noticesOf(const Loaded& loaded);

/// Runs `use` on seeded mutations of each text. It may throw Error and nothing else. Returns how
/// many it took without. VOXCALIPER_FUZZ_ROUNDS asks for more than the usual few thousand.
int fuzz(const std::vector<std::string>& texts, const std::function<void(const std::string&)>& use);

/// Likewise for a binary file, whose parts keep their places.
int fuzzInPlace(const std::string& bytes, const std::function<void(const std::string&)>& use);

/// Public sample data, from VOXCALIPER_DATA. It may be absent.
std::filesystem::path dataPath(const std::string& name);

QJsonObject readJson(const std::filesystem::path& path);
QByteArray readBytes(const std::filesystem::path& path);
void writeBytes(const std::filesystem::path& path, const QByteArray& bytes);

/// The message of the Error that `action` throws; empty if it throws none.
QString errorOf(const std::function<void()>& action);

/// The largest |actual - expected| / |expected|. Equal infinities and zeros count as no error.
double largestRelativeError(const std::vector<float>& actual, const std::vector<double>& expected);

/// Two units in the last place of a float32: one for the square, one for its root.
constexpr double float32Rounding = 0x1p-22;

} // namespace voxcaliper::testing

#define COMPARE_NEAR(actual, expected, tolerance)                                                  \
    QVERIFY2(std::abs((actual) - (expected)) <= (tolerance),                                       \
             qPrintable(QString("%1 against %2")                                                   \
                            .arg(static_cast<double>(actual), 0, 'g', 12)                          \
                            .arg(static_cast<double>(expected), 0, 'g', 12)))

#define VERIFY_CONTAINS(text, part)                                                                \
    do {                                                                                           \
        const QString& wholeText = (text);                                                         \
        QVERIFY2(wholeText.contains(part), qPrintable(wholeText));                                 \
    } while (false)
