// Shared by the shaders that draw layers. Their loader defines SAMPLER, COORDINATE and SHAPE.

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
    float low;          // Of the window.
    float perWindow;
    int row;            // Among the palettes.
    int listedLabels;
    float opacity;
    float isoInterval;  // 0 for no lines.
    int isAdditive;
    float selectedLabel;
};

const int COLUMNS = 1024;

uniform sampler2D palettes;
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
    return clamp((value - layer.low) * layer.perWindow, 0.0, 1.0);
}

vec4 mapColour(Layer layer, float value) {
    return texelFetch(palettes, ivec2(windowed(layer, value) * float(COLUMNS - 1) + 0.5, layer.row), 0);
}

// With its opacity in 3D, which is negative for a hidden one.
vec4 listedColour(Layer layer, float label) {
    int row = label >= 1.0 && label <= float(layer.listedLabels) ? 1 + int(label - 1.0) / COLUMNS : 0;
    return texelFetch(palettes, ivec2(mod(label - 1.0, float(COLUMNS)), layer.row + row), 0);
}

vec3 labelColour(Layer layer, float label) {
    return mix(listedColour(layer, label).rgb, vec3(1.0), label == layer.selectedLabel ? 0.6 : 0.0);
}

bool isHidden(Layer layer, float label) {
    return listedColour(layer, round(label)).a < 0.0;
}

#ifndef IS_VERTEX_SHADER
// How much of this pixel an iso-line covers. Lines that would crowd together fade out.
float isoLine(Layer layer, float value) {
    float level = value / max(layer.isoInterval, 1e-30);
    float perPixel = length(vec2(dFdx(level), dFdy(level))) * pixelRatio;
    float away = abs(level - round(level)) / max(perPixel, 1e-6);
    bool isDrawn = layer.isoInterval > 0.0 && abs(level) > 0.5 && perPixel > 1e-4 && !isinf(level);
    return isDrawn ? (1.0 - smoothstep(0.25, 1.0, away)) * (1.0 - smoothstep(0.25, 0.5, perPixel))
                   : 0.0;
}
#endif
