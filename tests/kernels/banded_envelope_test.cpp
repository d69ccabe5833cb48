#include "kernels/distance/banded_envelope.h"

#include "tests/support/testing.h"

#include <random>

using namespace voxcaliper;
using namespace voxcaliper::kernels::distance;

namespace {

template <class Key>
struct HostLine {
    std::vector<Key> keys;
    Key weight;
    mutable std::vector<std::uint32_t> keptWords;

    // As on the card, a position with no site may be read, though its height is never used.
    Parabola<Key> parabola(int at) const {
        const Key key = keys.at(at);
        return {at, key == noSite<Key> ? key : heightOf(key, weight, at)};
    }
    std::uint32_t& kept(int band) const { return keptWords.at(band); }
};

template <class Key>
using Envelope = std::vector<std::pair<Key, int>>;

/// What a block of the card does, one band after another.
template <class Key>
Envelope<Key> bandByBand(const HostLine<Key>& line) {
    const auto length = static_cast<int>(line.keys.size());
    const auto bands = static_cast<int>(divideRoundingUp(length, bandLength));
    line.keptWords.assign(bands, 0);
    for (int at = 0; at < length; ++at) {
        line.kept(at / bandLength) |= line.keys[at] != noSite<Key> ? 1U << at % bandLength : 0U;
    }
    for (int band = 0; band < bands; ++band) {
        line.kept(band) = envelopeOfBand(line, band, line.kept(band));
    }
    for (int span = 1; span < bands; span *= 2) {
        for (int first = 0; first + span < bands; first += 2 * span) {
            mergeBands(line, first, first + span, std::min(bands, first + 2 * span));
        }
    }
    Envelope<Key> envelope(length);
    for (int begin = 0; begin < length; begin += bandLength) {
        readEnvelope(line, bands, line.weight, begin, std::min(length, begin + bandLength),
                     [&](int position, Key key, int owner) { envelope[position] = {key, owner}; });
    }
    return envelope;
}

template <class Key>
Envelope<Key> byDefinition(const HostLine<Key>& line) {
    Envelope<Key> envelope(line.keys.size(), {noSite<Key>, 0});
    for (int i = 0; i < std::ssize(envelope); ++i) {
        for (int j = 0; j < std::ssize(envelope); ++j) {
            if (line.keys[j] != noSite<Key>) {
                const Key key = line.keys[j] + line.weight * (i - j) * (i - j);
                envelope[i] = std::min(envelope[i], {key, j});
            }
        }
    }
    return envelope;
}

template <class Key>
void checkRandomLines(Key unit) {
    for (unsigned seed = 0; seed < 300; ++seed) {
        std::mt19937 random(seed);
        const unsigned reach = std::array{2U, 10U, 300U}.at(random() % 3);
        const unsigned siteEvery = std::array{1U, 3U, 150U}.at(random() % 3);
        HostLine<Key> line{std::vector<Key>(1 + random() % 400),
                           static_cast<Key>(unit * static_cast<Key>(1 + random() % 3))};
        for (Key& key : line.keys) {
            const auto step = static_cast<Key>(random() % reach);
            const auto offTie = static_cast<Key>(random() % 2);
            key = random() % siteEvery == 0 ? unit * step * step + offTie : noSite<Key>;
        }
        QVERIFY2(bandByBand(line) == byDefinition(line), qPrintable(QString::number(seed)));
    }
}

} // namespace

/// The card's way of finding an envelope, checked where there is no card.
class BandedEnvelopeTest : public QObject {
    Q_OBJECT

private slots:
    void equalsTheDefinitionWithNarrowKeys() { checkRandomLines<std::int32_t>(1); }
    void equalsTheDefinitionAtTheTopOfNarrowKeys() { checkRandomLines<std::int32_t>(1801); }
    void equalsTheDefinitionAtTheTopOfWideKeys() {
        checkRandomLines<std::int64_t>(4'000'000'000'037);
    }
};

TEST_SUITE(BandedEnvelopeTest)
#include "banded_envelope_test.moc"
