#pragma once

#include "engine/annotations/dataset.h"
#include "engine/io/json.h"

/// What the readers and the writer of JSON annotations share. A record's failures throw Error with
/// a cause that completes "it has ...".
namespace voxcaliper::records {

/// Null where the record is no object, or lacks the key.
const Json& member(const Json& record, const char* key);

/// 3 and 3.0 are one id. Empty for what is neither a number nor text.
std::string idOf(const Json& value);

/// Also written as 3.0 or "3". Nothing for any other value.
std::optional<Index> wholeNumberOf(const Json& value);

/// Turns "2.5" into 2.5, also within lists. Other text stays.
void readTextAsNumbers(Json& value);
/// Does that for the keys of an annotation or a result that hold numbers.
void readMeasuresAsNumbers(Json& record);
/// Does it for all annotations of COCO instances or results, and spells the ids of their images and
/// categories as the file's lists do.
void readFileAsNumbers(Json& file);

/// Whether it is a list of nothing but numbers.
bool isNumbers(const Json& value);

/// Throws for what no image can be.
Size3 sizeOf(const Json& width, const Json& height);

/// A record's other keys as JSON text; empty where it has none.
std::string fieldsOf(const Json& record, std::initializer_list<std::string_view> known);

/// Empty for what is no text.
std::string textOf(const Json& value);

/// Of an annotation, or a result.
bool isCrowd(const Json& record);
bool isBoxAlone(const Json& record);
/// The corners of a box that CVAT's "rotation" turns, or of Ultralytics' "poly"; else empty.
kernels::Ring turnedBoxOf(const Json& record);
Shape shapeOf(const Json& record, const Size3& size);
Size3 sizeOfRunLengths(const Json& segmentation);

/// Turned clockwise on the screen about its centre, as CVAT and Ultralytics do.
kernels::Ring turnedBox(const kernels::Point& centre, const kernels::Point& sides, double radians);

Json runLengthsOf(const Runs& runs, const Size3& size, bool isCompressed);

Dataset readLabelme(const Json& file);

/// `Json::empty` is false of any text.
inline bool isEmptyText(const Json& value) {
    return value.is_string() && value.get_ref<const std::string&>().empty();
}

} // namespace voxcaliper::records
