#include "engine/graph/cache.h"

#include "tests/support/testing.h"

#include <thread>

using namespace voxcaliper;
using namespace voxcaliper::testing;

namespace {

ResultPtr resultOf(Index bytes, std::uint8_t fill = 0) {
    return std::make_shared<const Result>(
        Result{.outputs = {imageOf(gridOf({bytes, 1, 1}), Mask(bytes, fill))}});
}

} // namespace

class CacheTest : public QObject {
    Q_OBJECT

private slots:
    void evictsTheLeastRecentlyUsed() {
        Cache cache({.hostBytes = 250});
        cache.insert("a", resultOf(100));
        cache.insert("b", resultOf(100));
        QVERIFY(cache.find("a"));
        cache.insert("c", resultOf(100));
        QVERIFY(!cache.find("b"));
        QVERIFY(cache.find("a") && cache.find("c"));
        QCOMPARE(cache.footprint().hostBytes, 200);
    }

    void keepsWhatIsHeldElsewhere() {
        Cache cache({.hostBytes = 50});
        const ResultPtr onScreen = resultOf(100);
        cache.insert("shown", onScreen);
        cache.insert("other", resultOf(100));
        cache.dropUnused();
        QCOMPARE(cache.find("shown"), onScreen);
        QVERIFY(!cache.find("other"));
    }

    void countsSharedVoxelsOnce() {
        Cache cache({.hostBytes = 150});
        cache.insert("a", resultOf(100));
        cache.insert("b", std::make_shared<const Result>(*cache.find("a")));
        QCOMPARE(cache.footprint().hostBytes, 100);
        QVERIFY(cache.find("a") && cache.find("b"));
    }

    void boundsResultsThatWeighNothing() {
        Cache cache({.hostBytes = 100});
        for (int i = 0; i < 1000; ++i) {
            cache.insert(std::to_string(i), std::make_shared<const Result>());
        }
        QVERIFY(!cache.find("0"));
        QVERIFY(cache.find("999"));
    }

    void servesManyThreads() {
        Cache cache({.hostBytes = 1000});
        std::atomic<int> wrong = 0;
        const auto use = [&](int offset) {
            for (int i = 0; i < 2000; ++i) {
                const auto name = static_cast<std::uint8_t>((i * 7 + offset) % 23);
                const ResultPtr found = cache.find(std::to_string(name));
                if (!found) {
                    cache.insert(std::to_string(name), resultOf(100, name));
                    continue;
                }
                const ChannelPtr& channel = std::get<Image>(found->outputs[0]).channels[0];
                wrong += channel->summary(Device())->statistics.maximum == name ? 0 : 1;
            }
        };
        {
            const std::array threads{std::jthread(use, 0), std::jthread(use, 1),
                                     std::jthread(use, 2)};
        }
        cache.insert("last", resultOf(100));
        QCOMPARE(wrong.load(), 0);
        QCOMPARE_LE(cache.footprint().hostBytes, 1000);
    }
};

TEST_SUITE(CacheTest)
#include "cache_test.moc"
