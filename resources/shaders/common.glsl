// Shared by the slice and volume shaders. Their loader defines SAMPLER, COORDINATE and SHAPE.

const int INTENSITY = 0;
const int COLOUR = 1;
const int LABELS = 2;
const int DISTANCE = 3;
const int MEASURE = 4;
const int MARGIN = 5;

struct Layer {
    int kind;
    mat4 toTexture;     // From scene positions to 0..1 over the image.
    float valueScale;   // Undoes the normalisation of byte textures.
    vec2 window;        // The low end, and one over the width.
    float colourRow;
    float opacity;
    float isoInterval;  // 0 for no lines.
    int isInterpolated;
    int isOutlined;
    int isBordered;
    int isMesh;
    int isAdditive;
    int labelRow;
    float selectedLabel;
};

uniform sampler2D colourRows;
uniform sampler2D labelColours;
uniform float pixelRatio;

bool isInside(vec3 at) {
    return all(greaterThanEqual(at, vec3(0.0))) && all(lessThan(at, vec3(1.0)));
}

float nearestValue(SAMPLER voxels, vec3 at) {
    vec3 size = SHAPE(voxels);
    return texelFetch(voxels, COORDINATE(ivec3(clamp(at * size, vec3(0.0), size - 1.0))), 0).r;
}

float blendedValue(SAMPLER voxels, vec3 at) {
    return textureLod(voxels, COORDINATE(at), 0.0).r;
}

float windowed(Layer layer, float value) {
    return clamp((value - layer.window.x) * layer.window.y, 0.0, 1.0);
}

vec4 mapColour(Layer layer, float value) {
    float column = (windowed(layer, value) * 255.0 + 0.5) / 256.0;
    return textureLod(colourRows, vec2(column, layer.colourRow), 0.0);
}

vec3 listedColour(Layer layer, float label) {
    float column = mod(label - 1.0, float(textureSize(labelColours, 0).x));
    return texelFetch(labelColours, ivec2(column, layer.labelRow), 0).rgb;
}

vec3 labelColour(Layer layer, float label) {
    return label == layer.selectedLabel ? vec3(1.0) : listedColour(layer, label);
}

// A hidden segment is listed with a negative red.
bool isHidden(Layer layer, float label) {
    return layer.labelRow != 0 && listedColour(layer, round(label)).r < 0.0;
}

// How much of this pixel an iso-line covers. Lines that would crowd together fade out.
float isoLine(Layer layer, float value) {
    float level = value / max(layer.isoInterval, 1e-30);
    float perPixel = length(vec2(dFdx(level), dFdy(level))) * pixelRatio;
    float away = abs(level - round(level)) / max(perPixel, 1e-6);
    bool isDrawn = layer.isoInterval > 0.0 && abs(level) > 0.5 && perPixel > 1e-4 && !isinf(level);
    return isDrawn ? (1.0 - smoothstep(0.25, 1.0, away)) * (1.0 - smoothstep(0.25, 0.5, perPixel))
                   : 0.0;
}
