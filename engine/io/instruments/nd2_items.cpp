#include "engine/io/instruments/nd2_items.h"

#include "engine/io/instruments/binary_file.h"

#include <algorithm>
#include <utility>

namespace voxcaliper::io::nd2 {

namespace {

enum Type {
    Flag = 1,
    Int32,
    UInt32,
    Int64,
    UInt64,
    Real,
    Pointer,
    Text,
    Bytes,
    Level = 11,
    Packed = 76
};

/// Up to a 0, which it takes too.
std::string nextText(ByteCursor& cursor) {
    std::u16string letters;
    while (const auto letter = cursor.next<char16_t>()) {
        letters += letter;
    }
    return std::filesystem::path(letters).string();
}

class Parser {
public:
    void addItem(ByteCursor& cursor, Item& parent, int depth) {
        constexpr int deepest = 64;
        if (--itemsLeft_ < 0 || depth > deepest) {
            throw damagedHeader();
        }
        const auto type = cursor.next<std::uint8_t>();
        const Index nameBytes = Index{2} * cursor.next<std::uint8_t>();
        if (type == Packed) {
            addPacked(cursor, parent, depth);
            return;
        }
        ByteCursor name{cursor.take(nameBytes)};
        Item item{nameBytes > 0 ? nextText(name) : ""};
        if (type == Level) {
            const Index count = cursor.next<std::uint32_t>();
            // Its length counts from the start of the item.
            ByteCursor inner{
                cursor.take(std::max<Index>(cursor.next<Index>(), 0) - nameBytes - 14)};
            for (Index i = 0; i < count; ++i) {
                addItem(inner, item, depth + 1);
            }
            cursor.take(std::min(8 * count, std::ssize(cursor.rest)));
        } else if (type == Text || type == Bytes) {
            item.text =
                type == Text ? nextText(cursor) : std::string(cursor.take(cursor.next<Index>()));
        } else {
            item.number = nextNumber(cursor, type);
        }
        parent.children.push_back(std::move(item));
    }

private:
    static double nextNumber(ByteCursor& cursor, int type) {
        switch (type) {
        case Flag:
            return cursor.next<std::uint8_t>();
        case Int32:
            return cursor.next<std::int32_t>();
        case UInt32:
            return cursor.next<std::uint32_t>();
        case Real:
            return cursor.next<double>();
        case Int64:
        case UInt64:
        case Pointer:
            return static_cast<double>(cursor.next<Index>());
        default:
            throw damagedHeader();
        }
    }

    void addPacked(ByteCursor& cursor, Item& parent, int depth) {
        cursor.take(10);
        const Buffer room = Device().allocateBytes(bytesLeft_);
        const Index bytes =
            unpackDeflate(std::exchange(cursor.rest, {}),
                          {room.data<char>(), static_cast<std::size_t>(bytesLeft_)});
        bytesLeft_ -= bytes;
        ByteCursor unpacked{{room.data<char>(), static_cast<std::size_t>(bytes)}};
        addItem(unpacked, parent, depth + 1);
    }

    Index itemsLeft_ = 500'000;
    Index bytesLeft_ = 32 << 20;
};

} // namespace

const Item& Item::operator[](std::string_view key) const {
    static const Item none;
    const auto found = std::ranges::find(children, key, &Item::name);
    return found == children.end() ? none : *found;
}

long Item::count() const {
    return number > 0 ? static_cast<long>(std::min(number, 0x1p31)) : 0;
}

Item parseItems(std::string_view bytes) {
    Item root;
    ByteCursor cursor{bytes};
    Parser().addItem(cursor, root, 0);
    return std::move(root.children.front());
}

} // namespace voxcaliper::io::nd2
