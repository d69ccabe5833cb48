#include "kernels/network/network.h"
#include "tests/support/testing.h"
#include "tests/support/vector_targets.h"

#include <set>

using namespace voxcaliper;
using namespace voxcaliper::kernels;
using namespace voxcaliper::testing;

namespace {

template <class T>
std::vector<T> wholeNoise(Index count, unsigned seed, int low, int high) {
    std::vector<T> values;
    for (const float share : noise(count, seed)) {
        values.push_back(static_cast<T>(
            std::min(low + static_cast<int>(share * static_cast<float>(high - low + 1)), high)));
    }
    return values;
}

struct PlainTensor {
    Index width;
    Index height;
    Index channels;
    std::vector<std::uint8_t> values;

    Index at(Index x, Index y, Index channel) const {
        const bool isInside = x >= 0 && y >= 0 && x < width && y < height;
        return isInside ? values[(y * width + x) * channels + channel] : 0;
    }
};

struct RandomLayer {
    NetworkLayer layer;
    std::vector<std::int8_t> weights;
    std::vector<std::int32_t> biases;
    std::vector<std::int32_t> scales;

    RandomLayer(const NetworkLayer& shape, Index inputs, unsigned seed)
        : layer(shape), weights(wholeNoise<std::int8_t>(
                            inputs * shape.channels * shape.taps * shape.taps, seed, -128, 127)),
          biases(wholeNoise<std::int32_t>(shape.channels, seed + 1, -30000, 60000)),
          scales(wholeNoise<std::int32_t>(shape.channels, seed + 2, 500, 6000)) {
        // The largest sums that there can be, and one that would overflow if it were scaled.
        std::fill_n(weights.begin(), inputs * shape.taps * shape.taps, -128);
        scales[1] = 1 << 28;
    }

    Index sumAt(const PlainTensor& input, Index x, Index y, Index channel) const {
        const Index taps = layer.taps;
        Index sum = biases[channel];
        for (Index i = 0; i < taps * taps * input.channels; ++i) {
            const auto [own, across, down] = voxelAt({input.channels, taps, taps}, i);
            sum += weights[channel * taps * taps * input.channels + i] *
                   input.at(x * layer.stride + across - taps / 2,
                            y * layer.stride + down - taps / 2, own);
        }
        return sum;
    }

    PlainTensor after(const std::vector<PlainTensor>& tensors, Index addedStride) const {
        const PlainTensor& input = tensors[layer.reads];
        PlainTensor made{divideRoundingUp(input.width, layer.stride),
                         divideRoundingUp(input.height, layer.stride), layer.channels};
        for (Index i = 0; i < made.width * made.height * made.channels; ++i) {
            const auto [channel, x, y] = voxelAt({made.channels, made.width, made.height}, i);
            const Index added =
                layer.adds == 0 ? 0
                                : tensors[layer.adds].at(x / addedStride, y / addedStride, channel);
            const Index value = (sumAt(input, x, y, channel) * scales[channel] + (1 << 21)) >> 22;
            made.values.push_back(
                static_cast<std::uint8_t>(std::clamp<Index>(value + added, 0, 127)));
        }
        return made;
    }
};

} // namespace

class NetworkTest : public DeviceSuite {
    Q_OBJECT

private slots:
    void initTestCase() { openDevice(); }

    void equalsPlainLoopsAfterEveryLayer() {
        const std::vector<std::pair<NetworkLayer, int>> layers{
            {{0, 0, 32, 3, 1}, 1}, {{1, 0, 64, 3, 2}, 1}, {{2, 2, 64, 3, 1}, 1},
            {{3, 0, 32, 1, 1}, 1}, {{1, 4, 32, 3, 1}, 2}, {{5, 0, 96, 1, 2}, 1}};
        for (const auto& size : {std::pair{1, 1}, {2, 5}, {33, 6}, {70, 7}}) {
            const auto width = size.first;
            const auto height = size.second;
            std::vector<PlainTensor> tensors{
                {width, height, 16,
                 wholeNoise<std::uint8_t>(Index{16} * width * height, width, 0, 127)}};
            std::fill_n(tensors[0].values.begin(), 16, 127);
            Network network(16);
            for (const auto& [shape, addedStride] : layers) {
                const RandomLayer layer(shape, tensors[shape.reads].channels, 10 * tensors.size());
                network.add(shape, {layer.weights, layer.biases, layer.scales});
                tensors.push_back(layer.after(tensors, addedStride));
                withEachKindOfVector(device(), [&] {
                    const Buffer output =
                        network.run(device(), network.weightsOn(device()),
                                    device().upload(tensors[0].values), width, height);
                    QCOMPARE(device().download<std::uint8_t>(output), tensors.back().values);
                });
            }
            QCOMPARE_GT(std::set(tensors.back().values.begin(), tensors.back().values.end()).size(),
                        10U);
        }
    }

    void refusesLayersThatDoNotFit() {
        const RandomLayer right({0, 0, 32, 3, 1}, 16, 1);
        for (const NetworkLayer& wrong : {NetworkLayer{1, 0, 32},
                                          {-1, 0, 32},
                                          {0, 1, 32},
                                          {0, 0, 64},
                                          {0, 0, 24},
                                          {0, 0, 32, 1},
                                          {0, 0, 32, 2},
                                          {0, 0, 32, 3, 3}}) {
            QVERIFY(!errorOf([&] {
                         Network(16).add(wrong, {right.weights, right.biases, right.scales});
                     }).isEmpty());
        }
        const std::vector<std::int32_t> zeros(32);
        QVERIFY(!errorOf([&] {
                     Network(16).add(right.layer, {right.weights, right.biases, zeros});
                 }).isEmpty());
    }
};

TEST_SUITE(NetworkTest)
#include "network_test.moc"
