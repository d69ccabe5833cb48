#include "engine/objects/formula.h"

#include "engine/data/text.h"
#include "kernels/runtime/error.h"

#include <fmt/format.h>

#include <charconv>
#include <map>
#include <numbers>

namespace voxcaliper {

namespace formula {
namespace {

using enum kernels::Opcode;

struct Sign {
    std::string_view text;
    kernels::Opcode code;
    /// A higher one binds more tightly.
    int rank;
};

constexpr int comparing = 4;
constexpr int signing = 7;
/// Longer ones come before those that they begin with. Word processors put in the last three.
constexpr std::array<Sign, 20> signs{{{"or", Or, 1},
                                      {"||", Or, 1},
                                      {"and", And, 2},
                                      {"&&", And, 2},
                                      {"<=", LessOrEqual, comparing},
                                      {">=", GreaterOrEqual, comparing},
                                      {"==", Equal, comparing},
                                      {"!=", NotEqual, comparing},
                                      {"<", Less, comparing},
                                      {">", Greater, comparing},
                                      {"=", Equal, comparing},
                                      {"**", Power, 8},
                                      {"^", Power, 8},
                                      {"+", Add, 5},
                                      {"-", Subtract, 5},
                                      {"*", Multiply, 6},
                                      {"/", Divide, 6},
                                      {"\u2212", Subtract, 5},
                                      {"\u00d7", Multiply, 6},
                                      {"\u00f7", Divide, 6}}};

bool isOfName(char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

/// By precedence climbing.
class Parser {
public:
    Parser(std::string_view text, const std::function<int(const std::string&)>& variableNamed)
        : rest_(text), variableNamed_(variableNamed) {}

    kernels::Program parse() && {
        expression(0);
        if (!isAtEnd()) {
            fail(rest_.starts_with(',') ? "a decimal point in place of the comma"
                                        : "an operator such as + or *");
        }
        return std::move(program_);
    }

private:
    [[noreturn]] void fail(std::string_view wanted) {
        throw Error(fmt::format("The expression needs {} {}.", wanted,
                                isAtEnd() ? "at its end" : fmt::format("at \"{}\"", rest_)));
    }

    bool isAtEnd() {
        rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
        return rest_.empty();
    }

    bool sees(std::string_view text) {
        return !isAtEnd() && rest_.starts_with(text) &&
               (!isOfName(text.back()) || rest_.size() <= text.size() ||
                !isOfName(rest_[text.size()]));
    }

    bool takes(std::string_view text) {
        const bool isThere = sees(text);
        rest_.remove_prefix(isThere ? text.size() : 0);
        return isThere;
    }

    void expect(std::string_view text) {
        if (!takes(text)) {
            fail(text == ")" && sees(",")
                     ? "a closing bracket, or a decimal point in place of the comma,"
                     : fmt::format("\"{}\"", text));
        }
    }

    void emit(const kernels::Instruction& instruction) {
        program_.push_back(instruction);
        stacked_ += 1 - operandsOf(instruction.code);
        checkDepth();
    }

    void checkDepth() const {
        constexpr int deepestNesting = 100;
        if (stacked_ > kernels::deepestStack || nesting_ > deepestNesting) {
            throw Error("The expression is nested too deeply. Spread it over two steps.");
        }
    }

    void expression(int leastRank) {
        ++nesting_;
        checkDepth();
        operand();
        for (bool hasCompared = false;;) {
            const auto* sign =
                std::ranges::find_if(signs, [&](const Sign& own) { return sees(own.text); });
            if (sign == signs.end() || sign->rank < leastRank) {
                break;
            }
            if (sign->rank == comparing && hasCompared) {
                fail("\"and\" between two comparisons, as in 1 < a and a < 5,");
            }
            hasCompared = sign->rank == comparing;
            takes(sign->text);
            expression(sign->code == Power ? signing : sign->rank + 1);
            emit({sign->code});
        }
        --nesting_;
    }

    void operand() {
        double number = 0;
        if (takes("-") || takes("\u2212")) {
            expression(signing);
            emit({Negate});
        } else if (takes("+")) {
            expression(signing);
        } else if (takes("not")) {
            expression(comparing);
            emit({Not});
        } else if (takes("(")) {
            expression(0);
            expect(")");
        } else if (takes("[")) {
            const std::string name(rest_.substr(0, rest_.find(']')));
            rest_.remove_prefix(name.size());
            expect("]");
            emit({Variable, variableNamed_(name)});
        } else if (!isAtEnd() &&
                   (std::isalpha(static_cast<unsigned char>(rest_[0])) != 0 || rest_[0] == '_')) {
            named();
        } else if (const auto [end, status] = std::from_chars(rest_.begin(), rest_.end(), number);
                   status == std::errc()) {
            rest_ = {end, rest_.end()};
            emit({Constant, 0, number});
        } else {
            fail("a number or a name");
        }
    }

    void named() {
        const std::string name(rest_.begin(), std::ranges::find_if_not(rest_, isOfName));
        rest_.remove_prefix(name.size());
        if (takes("(")) {
            call(name);
        } else if (name == "pi" || name == "nan") {
            emit({Constant, 0, name == "pi" ? std::numbers::pi : NAN});
        } else {
            emit({Variable, variableNamed_(name)});
        }
    }

    void call(const std::string& name) {
        static const std::map<std::string, kernels::Opcode> functions{
            {"abs", Abs},     {"sqrt", Sqrt},   {"exp", Exp}, {"log", Log}, {"log10", Log},
            {"floor", Floor}, {"round", Round}, {"min", Min}, {"max", Max}, {"if", Choose}};
        const auto function = functions.find(name);
        if (function == functions.end()) {
            throw Error(fmt::format("There is no function \"{}\"; the functions are: {}.", name,
                                    listed(functions | std::views::keys)));
        }
        for (int left = operandsOf(function->second); left-- > 0;) {
            expression(0);
            expect(left > 0 ? "," : ")");
        }
        emit({function->second});
        if (name == "log10") {
            emit({Constant, 0, std::numbers::ln10});
            emit({Divide});
        }
    }

    std::string_view rest_;
    const std::function<int(const std::string&)>& variableNamed_;
    kernels::Program program_;
    int stacked_ = 0;
    int nesting_ = 0;
};

} // namespace
} // namespace formula

kernels::Program compileFormula(std::string_view text,
                                const std::function<int(const std::string&)>& variableNamed) {
    return formula::Parser(text, variableNamed).parse();
}

} // namespace voxcaliper
