#include "engine/models/sam.h"

// The graphs hold no weights; training/sam/export.py writes them.
asm(".pushsection .rodata\n"
    "voxcaliperSamEncoder: .incbin \"" VOXCALIPER_MODELS "/sam_encoder.onnx\"\n"
    "voxcaliperSamDecoder: .incbin \"" VOXCALIPER_MODELS "/sam_decoder.onnx\"\n"
    "voxcaliperSamEnd:\n"
    ".popsection");
extern "C" [[gnu::visibility("hidden")]] const char voxcaliperSamEncoder[];
extern "C" [[gnu::visibility("hidden")]] const char voxcaliperSamDecoder[];
extern "C" [[gnu::visibility("hidden")]] const char voxcaliperSamEnd[];

namespace voxcaliper {

const Weights& samWeights() {
    static const Weights pinned{"SAM 2.1 tiny", "facebook/sam2.1-hiera-tiny", "model.safetensors",
                                155'908'064,
                                "48c14467e5cf9e51870511feb72c89688e82dd74523142c0538b663e193ac2a7"};
    return pinned;
}

Sam::Sam(const std::string& weights, const Device& cpu)
    : encoder_({voxcaliperSamEncoder, voxcaliperSamDecoder}, {{samWeights().file, weights}}, cpu),
      decoder_({voxcaliperSamDecoder, voxcaliperSamEnd}, {{samWeights().file, weights}}, cpu) {}

} // namespace voxcaliper
