#pragma once

#include "engine/detections/builder.h"

namespace voxcaliper::detections {

/// The columns of a table that say which image and class a row is of. Each frame or slice of a
/// file is an image of its own.
class NameColumns {
public:
    /// `other` is the table of the other side, or null. Throws Error where the two do not tell
    /// their images or classes apart in the same way.
    NameColumns(Builder& builder, const Sheet& sheet, const Sheet* other);

    std::int32_t imageOf(const Sheet::Row& row) const;
    std::int32_t categoryOf(const Sheet::Row& row) const;

    /// Whether it is a spreadsheet's sum under the rows, and no object of a class "total".
    bool isTotal(const Sheet::Row& row) const;

    /// Throws Error where a column that is not `used` may name the image or the class.
    void checkUnused(std::vector<std::size_t> used) const;

private:
    using Column = std::optional<std::size_t>;

    Column categoryColumnOf(const Sheet& sheet) const;
    void findParts();
    void checkLacksNothing() const;
    /// Whether two rows of one image differ in it.
    bool variesInAnImage(std::size_t column) const;
    std::string partOf(const Sheet::Row& row) const;

    Builder& builder_;
    const Sheet& sheet_;
    const Sheet* other_;
    Column image_;
    Column category_;
    bool otherNamesImages_ = true;
    bool otherNamesClasses_ = true;
    /// Such as the frame, with the word for each.
    std::vector<std::pair<std::string, std::size_t>> parts_;
};

} // namespace voxcaliper::detections
