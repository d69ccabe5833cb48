#include "engine/ops/annotations/segment_tools.h"

namespace voxcaliper {

std::vector<ToolSpec> segmentTools(const std::string& port) {
    return {
        {"superpixels", "paint", "Superpixels", port,
         "Click or drag over superpixels to add them to the object. Hold Alt to remove them.", "3"},
        {"brush", "paint", "Brush", port,
         "Drag to paint. Press [ or ] to change the size of the brush.", "4"},
        {"eraser", "paint", "Eraser", port,
         "Drag to erase from the selected object, or from all objects if none is selected.", "5"},
        {"outline", "paint", "Polygon", port,
         "Click the corners, then press Enter. Drag a corner to move it.", "6"},
        {"box", "paint", "Box", port, "Drag from corner to corner.", "7"},
        {"fill", "paint", "Fill", port, "Click an area that is enclosed by objects to fill it.",
         "8"},
        {"wand", "wand", "Wand", port,
         "Click well inside a structure to take what has similar values. Drag right to take more, "
         "and left to take less.",
         "9"},
        {"grow", "grow", "Grow from seeds", port,
         "Paint a stroke inside the structure, and then strokes around it as Outside. The result "
         "follows each stroke.",
         "0"},
        {"sam", "sam", "SAM", port,
         "Segment Anything: click an object, or drag a box around it. More clicks add to it, "
         "Shift+click removes, and Enter starts the next.",
         "A"},
        {"keep-island", "island", "Keep island", port,
         "Click the connected piece to keep. The rest of its segment goes.", "O"},
        {"remove-island", "island", "Remove island", port, "Click a connected piece to remove it.",
         "P"},
        {"scissors", "scissors", "Scissors", port,
         "Draw around what is to be cut away, in a slice or in the 3D view.", "Q"}};
}

} // namespace voxcaliper
