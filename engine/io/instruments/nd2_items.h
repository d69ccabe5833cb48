#pragma once

#include <string>
#include <vector>

namespace voxcaliper::io::nd2 {

/// A node of the tree in which ND2 keeps its metadata.
struct Item {
    std::string name;
    double number = 0;
    /// Of a string, in UTF-8, or of an array of bytes.
    std::string text;
    std::vector<Item> children;

    /// An empty item where there is none.
    const Item& operator[](std::string_view key) const;
    /// Its number, kept from 0 to 2^31.
    long count() const;
};

/// Throws Error for bytes that are no such tree.
Item parseItems(std::string_view bytes);

} // namespace voxcaliper::io::nd2
