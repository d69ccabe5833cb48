#include "kernels/masks/runs.h"

#include "kernels/runtime/error.h"

#include <utility>

namespace voxcaliper::kernels {

namespace {

// A count is written in groups of five bits, lowest first, each as one letter.
constexpr int groupBits = 5;
constexpr int groupMask = 31;
constexpr int signBit = 16;
constexpr int moreBit = 32;
constexpr int firstLetter = 48;

} // namespace

bool holds(const Runs& runs, Index position) {
    return (std::ranges::upper_bound(runs, position) - runs.begin()) % 2 == 1;
}

Runs combineRuns(const Runs& first, const Runs& second, Combination how) {
    constexpr Index never = std::numeric_limits<Index>::max();
    Runs both;
    for (std::size_t i = 0, j = 0; i < first.size() || j < second.size();) {
        const Index a = i < first.size() ? first[i] : never;
        const Index b = j < second.size() ? second[j] : never;
        i += a <= b ? 1 : 0;
        j += b <= a ? 1 : 0;
        const bool isInFirst = i % 2 == 1;
        const bool isInSecond = j % 2 == 1;
        const bool isIn = how == Combination::Union
                              ? isInFirst || isInSecond
                              : isInFirst && isInSecond == (how == Combination::Intersection);
        if (isIn != (both.size() % 2 == 1)) {
            both.push_back(std::min(a, b));
        }
    }
    return both;
}

Index areaOf(const Runs& runs) {
    Index area = 0;
    for (std::size_t i = 0; i < runs.size(); i += 2) {
        area += runs[i + 1] - runs[i];
    }
    return area;
}

std::array<Index, 4> boxOf(const Runs& runs, Index height) {
    if (runs.empty()) {
        return {};
    }
    Index top = height;
    Index bottom = 0;
    forEachSpan(runs, height, [&](Index, Index from, Index to) {
        top = std::min(top, from);
        bottom = std::max(bottom, to);
    });
    const Index left = runs.front() / height;
    return {left, top, (runs.back() - 1) / height - left + 1, bottom - top};
}

double overlapOf(const Runs& first, const Runs& second, bool secondIsCrowd) {
    const Index common = areaOf(combineRuns(first, second, Combination::Intersection));
    const Index whole = areaOf(first) + (secondIsCrowd ? 0 : areaOf(second) - common);
    return common == 0 ? 0 : static_cast<double>(common) / static_cast<double>(whole);
}

std::vector<Runs> piecesOf(const Runs& runs, Index height) {
    struct Span {
        Index from;
        Index to;
        Index piece = -1;
    };
    std::vector<Span> spans;
    forEachSpan(runs, height, [&](Index x, Index top, Index end) {
        spans.push_back({x * height + top, x * height + end});
    });
    std::vector<Runs> pieces;
    std::vector<Span> waiting;
    const auto reach = [&](Index from, Index to) {
        for (auto span = std::ranges::upper_bound(spans, from, {}, &Span::to);
             span != spans.end() && span->from < to; ++span) {
            if (span->piece < 0) {
                span->piece = std::ssize(pieces) - 1;
                waiting.push_back(*span);
            }
        }
    };
    for (const Span& first : spans) {
        if (first.piece < 0) {
            pieces.emplace_back();
            reach(first.from, first.to);
        }
        while (!waiting.empty()) {
            const Span span = waiting.back();
            waiting.pop_back();
            reach(span.from - height, span.to - height);
            reach(span.from + height, span.to + height);
        }
        appendRun(pieces[first.piece], first.from, first.to);
    }
    return pieces;
}

Runs pieceAt(const Runs& runs, Index height, Index position) {
    for (Runs& piece : piecesOf(runs, height)) {
        if (holds(piece, position)) {
            return std::move(piece);
        }
    }
    return {};
}

std::vector<Index> countsOf(const Runs& runs, Index pixels) {
    std::vector<Index> counts;
    counts.reserve(runs.size() + 1);
    Index last = 0;
    for (const Index position : runs) {
        counts.push_back(position - std::exchange(last, position));
    }
    if (last < pixels) {
        counts.push_back(pixels - last);
    }
    return counts;
}

Runs runsOf(const std::vector<Index>& counts, Index pixels) {
    const auto wrongSum = [] {
        return Error("run lengths that do not add up to the image's size");
    };
    if (std::ranges::any_of(counts, [](Index count) { return count < 0; })) {
        throw Error("a negative run length");
    }
    Runs runs;
    Index position = 0;
    for (std::size_t i = 0; i < counts.size(); position += counts[i++]) {
        if (counts[i] > pixels - position) {
            throw wrongSum();
        }
        appendRun(runs, position, i % 2 == 1 ? position + counts[i] : 0);
    }
    if (position != pixels) {
        throw wrongSum();
    }
    return runs;
}

std::string compressCounts(const std::vector<Index>& counts) {
    std::string text;
    for (std::size_t i = 0; i < counts.size(); ++i) {
        Index rest = counts[i] - (i >= 3 ? counts[i - 2] : 0);
        for (bool hasMore = true; hasMore;) {
            const auto group = static_cast<int>(rest & groupMask);
            rest >>= groupBits;
            hasMore = rest != ((group & signBit) != 0 ? -1 : 0);
            text += static_cast<char>(firstLetter + group + (hasMore ? moreBit : 0));
        }
    }
    return text;
}

std::vector<Index> expandCounts(std::string_view text) {
    constexpr int mostBits = 40;
    std::vector<Index> counts;
    Index value = 0;
    int bits = 0;
    for (const char letter : text) {
        const int code = letter - firstLetter;
        if (code < 0 || code >= 2 * moreBit) {
            throw Error("a character that run lengths cannot hold");
        }
        value |= Index{code & groupMask} << bits;
        bits += groupBits;
        if ((code & moreBit) == 0) {
            value -= (code & signBit) != 0 ? Index{1} << bits : 0;
            counts.push_back(value + (counts.size() >= 3 ? counts[counts.size() - 2] : 0));
            value = bits = 0;
        }
        if (bits == mostBits || (bits == 0 && std::abs(counts.back()) >> mostBits != 0)) {
            throw Error("a run length that no image can hold");
        }
    }
    if (bits != 0) {
        throw Error("run lengths that are cut short");
    }
    return counts;
}

} // namespace voxcaliper::kernels
