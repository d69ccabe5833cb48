#pragma once

#include "kernels/runtime/device.h"

namespace voxcaliper::kernels {

/// Each takes its operands off a stack, and puts its result there. A comparison gives 1 or 0.
enum class Opcode {
    Constant,
    Variable,
    Negate,
    Not,
    Abs,
    Sqrt,
    Exp,
    Log,
    Floor,
    Round,
    Add,
    Subtract,
    Multiply,
    Divide,
    Power,
    Min,
    Max,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Equal,
    NotEqual,
    And,
    Or,
    Choose
};

constexpr int operandsOf(Opcode code) {
    return code < Opcode::Negate ? 0 : code < Opcode::Add ? 1 : code < Opcode::Choose ? 2 : 3;
}

struct Instruction {
    Opcode code;
    int variable = 0;
    double constant = 0;
};

/// It must leave one value, and never stack more than `deepestStack`.
using Program = std::vector<Instruction>;
constexpr int deepestStack = 12;

/// At each voxel of up to three images, with the same bits on both back ends.
void evaluate(const Device& device, const Program& program,
              const std::array<const float*, 3>& variables, const Size3& size, float* output);

/// At each row of any number of columns, in double precision.
std::vector<double> evaluate(const Program& program,
                             const std::vector<std::vector<double>>& variables, std::size_t rows);

} // namespace voxcaliper::kernels
