#include "kernels/expression/expression.h"

#include "kernels/runtime/portable_math.h"
#include "kernels/runtime/voxel_loops.cuh"

namespace voxcaliper::kernels {

namespace expression {
namespace {

template <class T>
HOST_DEVICE T expOf(T x) {
    if constexpr (std::is_same_v<T, float>) {
        return portable::exp(x);
    } else {
        return std::exp(x);
    }
}

template <class T>
HOST_DEVICE T logOf(T x) {
    if constexpr (std::is_same_v<T, float>) {
        return portable::log(x);
    } else {
        return std::log(x);
    }
}

/// A whole power is a product, so it is exact where that is, and takes a negative base.
template <class T>
HOST_DEVICE T powerOf(T base, T power) {
    if (power != std::floor(power) || std::abs(power) > 1024) {
        return expOf(power * logOf(base));
    }
    T product = 1;
    for (auto left = static_cast<int>(std::abs(power)); left > 0; left /= 2, base *= base) {
        product *= left % 2 == 1 ? base : 1;
    }
    return power < 0 ? 1 / product : product;
}

/// Works on several lanes at once, so that choosing the operation costs little.
template <class T, int Most>
struct Machine {
    T stack[deepestStack][Most];

    HOST_DEVICE static void applyUnary(Opcode code, T* a, int count) {
        const auto each = [&](const auto& work) {
            for (int i = 0; i < count; ++i) {
                a[i] = work(a[i]);
            }
        };
        switch (code) {
        case Opcode::Negate:
            return each([](T x) { return -x; });
        case Opcode::Not:
            return each([](T x) { return static_cast<T>(x == 0); });
        case Opcode::Abs:
            return each([](T x) { return std::abs(x); });
        case Opcode::Sqrt:
            return each([](T x) { return std::sqrt(x); });
        case Opcode::Exp:
            return each([](T x) { return expOf(x); });
        case Opcode::Log:
            return each([](T x) { return logOf(x); });
        case Opcode::Floor:
            return each([](T x) { return std::floor(x); });
        default:
            return each([](T x) { return std::round(x); });
        }
    }

    HOST_DEVICE static bool isTrue(T x) { return std::abs(x) > 0; }

    HOST_DEVICE static void applyBinary(Opcode code, T* __restrict a, const T* __restrict b,
                                        int count) {
        const auto each = [&](const auto& work) {
            for (int i = 0; i < count; ++i) {
                a[i] = static_cast<T>(work(a[i], b[i]));
            }
        };
        switch (code) {
        case Opcode::Add:
            return each([](T x, T y) { return x + y; });
        case Opcode::Subtract:
            return each([](T x, T y) { return x - y; });
        case Opcode::Multiply:
            return each([](T x, T y) { return x * y; });
        case Opcode::Divide:
            return each([](T x, T y) { return x / y; });
        case Opcode::Power:
            return each([](T x, T y) { return powerOf(x, y); });
        case Opcode::Min:
            return each([](T x, T y) { return x < y || std::isnan(x) ? x : y; });
        case Opcode::Max:
            return each([](T x, T y) { return x > y || std::isnan(x) ? x : y; });
        case Opcode::Less:
            return each([](T x, T y) { return x < y; });
        case Opcode::LessOrEqual:
            return each([](T x, T y) { return x <= y; });
        case Opcode::Greater:
            return each([](T x, T y) { return x > y; });
        case Opcode::GreaterOrEqual:
            return each([](T x, T y) { return x >= y; });
        case Opcode::Equal:
            return each([](T x, T y) { return x == y; });
        case Opcode::NotEqual:
            return each([](T x, T y) { return x != y; });
        case Opcode::And:
            return each([](T x, T y) { return isTrue(x) && isTrue(y); });
        default:
            return each([](T x, T y) { return isTrue(x) || isTrue(y); });
        }
    }

    HOST_DEVICE void run(const Instruction* program, int length, const T* const* variables,
                         Index first, int count, T* output) {
        for (int step = 0, depth = 0; step < length; ++step) {
            const Instruction own = program[step];
            depth -= operandsOf(own.code);
            T* top = stack[depth++];
            if (own.code == Opcode::Constant) {
                for (int i = 0; i < count; ++i) {
                    top[i] = static_cast<T>(own.constant);
                }
            } else if (own.code == Opcode::Variable) {
                const T* values = variables[own.variable] + first;
                for (int i = 0; i < count; ++i) {
                    top[i] = values[i];
                }
            } else if (operandsOf(own.code) == 1) {
                applyUnary(own.code, top, count);
            } else if (operandsOf(own.code) == 2) {
                applyBinary(own.code, top, stack[depth], count);
            } else {
                for (int i = 0; i < count; ++i) {
                    top[i] = stack[depth + (isTrue(top[i]) ? 0 : 1)][i];
                }
            }
        }
        for (int i = 0; i < count; ++i) {
            output[first + i] = stack[0][i];
        }
    }
};

struct AtVoxels {
    const Instruction* program;
    int length;
    std::array<const float*, 3> variables;
    float* output;

    template <int Most>
    HOST_DEVICE void run(const Place& /*unused*/, Index index, int count) const {
        Machine<float, Most> machine;
        machine.run(program, length, variables.data(), index, count, output);
    }
};

} // namespace
} // namespace expression

void evaluate(const Device& device, const Program& program,
              const std::array<const float*, 3>& variables, const Size3& size, float* output) {
    const Buffer uploaded = device.upload(program);
    forEachStretch(device, "calculating", size,
                   expression::AtVoxels{uploaded.data<Instruction>(),
                                        static_cast<int>(program.size()), variables, output},
                   std::ssize(program));
}

std::vector<double> evaluate(const Program& program,
                             const std::vector<std::vector<double>>& variables, std::size_t rows) {
    constexpr std::size_t most = 256;
    std::vector<const double*> columns(variables.size());
    std::ranges::transform(variables, columns.begin(), [](const auto& own) { return own.data(); });
    std::vector<double> results(rows);
    expression::Machine<double, most> machine{};
    for (std::size_t first = 0; first < rows; first += most) {
        machine.run(program.data(), static_cast<int>(program.size()), columns.data(),
                    static_cast<Index>(first), static_cast<int>(std::min(most, rows - first)),
                    results.data());
    }
    return results;
}

} // namespace voxcaliper::kernels
