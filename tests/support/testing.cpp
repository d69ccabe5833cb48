#include "tests/support/testing.h"

#include "engine/device_choice.h"
#include "kernels/runtime/error.h"

#include <QFile>
#include <QJsonDocument>

namespace voxcaliper::testing {

void DeviceSuite::openDevice() {
    try {
        device_ = chooseDevice(qEnvironmentVariable("VOXCALIPER_TEST_DEVICE", "cpu").toStdString());
    } catch (const Error& error) {
        QSKIP(error.what());
    }
}

std::filesystem::path referencePath(const std::string& name) {
    return std::filesystem::path(QCoreApplication::applicationDirPath().toStdString()) /
           "reference" / name;
}

QJsonObject referenceAnswers() {
    return readJson(referencePath("answers.json"));
}

std::filesystem::path dataPath(const std::string& name) {
    return std::filesystem::path(
               qEnvironmentVariable("VOXCALIPER_DATA", VOXCALIPER_DEFAULT_DATA).toStdString()) /
           name;
}

QJsonObject readJson(const std::filesystem::path& path) {
    return QJsonDocument::fromJson(readBytes(path)).object();
}

QByteArray readBytes(const std::filesystem::path& path) {
    QFile file(path);
    if (!file.open(QIODevice::ReadOnly)) {
        throw std::runtime_error("Cannot read " + path.string());
    }
    return file.readAll();
}

void writeBytes(const std::filesystem::path& path, const QByteArray& bytes) {
    QFile file(path);
    if (!file.open(QIODevice::WriteOnly) || file.write(bytes) != bytes.size()) {
        throw std::runtime_error("Cannot write " + path.string());
    }
}

QString errorOf(const std::function<void()>& action) {
    try {
        action();
    } catch (const Error& error) {
        return error.what();
    }
    return {};
}

double largestRelativeError(const std::vector<float>& actual, const std::vector<double>& expected) {
    if (actual.size() != expected.size()) {
        return infinity;
    }
    double largest = 0;
    for (std::size_t i = 0; i < actual.size(); ++i) {
        if (actual[i] != expected[i]) {
            const double error = std::abs((actual[i] - expected[i]) / expected[i]);
            largest = std::isnan(error) ? infinity : std::max(largest, error);
        }
    }
    return largest;
}

} // namespace voxcaliper::testing
