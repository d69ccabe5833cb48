#include "tests/support/testing.h"

#include "engine/data/text.h"
#include "engine/graph/device_choice.h"
#include "kernels/runtime/error.h"

#include <QFile>
#include <QJsonDocument>

#include <random>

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

Loaded loadReference(const std::string& name, const ReadOptions& options) {
    return io::readImage(referencePath("files/" + name), options);
}

Image readReference(const std::string& name, const ReadOptions& options) {
    return loadReference(name, options).image;
}

std::vector<double> ramp(int slices, double offset) {
    std::vector<double> values;
    for (Index i = 0; i < Index{30} * slices; ++i) {
        const auto [x, y, z] = voxelAt({6, 5, slices}, i);
        values.push_back(offset + static_cast<double>(x + 10 * y + 100 * z));
    }
    return values;
}

QString noticesOf(const Loaded& loaded) {
    return QString::fromStdString(listed(loaded.notices));
}

int fuzz(const std::vector<std::string>& texts,
         const std::function<void(const std::string&)>& use) {
    constexpr std::array words{"0",          "1",     "-1",     "7",   "65536", "2147483647",
                               "4294967296", "1e308", "1e-320", "0.5", "nan",   "null",
                               "true",       "\"\"",  "[]",     "{}",  "\xff"};
    const int rounds = std::max(3000, qEnvironmentVariableIntValue("VOXCALIPER_FUZZ_ROUNDS"));
    int taken = 0;
    for (int round = 0; round < rounds; ++round) {
        std::mt19937 random(round);
        std::string text = texts[round % texts.size()];
        for (auto changes = 1 + random() % 3; changes > 0 && !text.empty(); --changes) {
            const std::size_t at = random() % text.size();
            const std::size_t number = std::min(text.find_first_of("0123456789", at), text.size());
            switch (random() % 6) {
            case 0:
                text[at] = static_cast<char>(random());
                break;
            case 1:
                text.erase(at, random() % 40);
                break;
            case 2:
                text.insert(at, text.substr(random() % text.size(), random() % 80));
                break;
            default:
                text.replace(number, text.find_first_not_of("0123456789.", number) - number,
                             words.at(random() % words.size()));
            }
        }
        taken += errorOf([&] { use(text); }).isEmpty() ? 1 : 0;
    }
    return taken;
}

int fuzzInPlace(const std::string& bytes, const std::function<void(const std::string&)>& use) {
    constexpr std::array<Index, 10> values{0,     1,         -1,        3,         '9',
                                           65536, INT32_MAX, INT32_MIN, INT64_MAX, INT64_MIN};
    const int rounds = std::max(1500, qEnvironmentVariableIntValue("VOXCALIPER_FUZZ_ROUNDS"));
    int taken = 0;
    for (int round = 0; round < rounds; ++round) {
        std::mt19937 random(round);
        std::string changed = bytes;
        for (auto changes = 1 + random() % 4; changes > 0; --changes) {
            const std::size_t width = std::size_t{1} << random() % 4;
            const Index value = random() % 3 == 0 ? static_cast<Index>(random())
                                                  : values.at(random() % values.size());
            std::memcpy(&changed[random() % (changed.size() - width + 1)], &value, width);
        }
        taken += errorOf([&] { use(changed); }).isEmpty() ? 1 : 0;
    }
    return taken;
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
