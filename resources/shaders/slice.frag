// One layer on the camera's focal plane, with premultiplied alpha. Software OpenGL pays for both
// sides of a branch, so the loader defines KIND, IS_SMOOTH, IS_INTERPOLATED, HAS_ISO_LINES and these,
// each 0 for none: SLAB (maximum, minimum, mean), MASK (checkerboard, swipe) and EDGES (a border
// around a fill, an outline alone, a thin mesh).

uniform Layer layer;
uniform SAMPLER red;
uniform SAMPLER green;
uniform SAMPLER blue;
uniform vec3 planeRight;
uniform vec3 planeUp;
uniform vec3 slabStep;
uniform int slabReach;
uniform vec3 voxelAcross;   // In voxels, within the plane.
uniform vec3 voxelDown;
uniform float maskShare;
uniform int isSecond;

// What lies outside the image, or is NaN, takes no part.
float slabValue(SAMPLER voxels, vec3 at) {
    vec3 stride = mat3(layer.toTexture) * slabStep;
    float joined = SLAB == 1 ? -3e38 : SLAB == 2 ? 3e38 : 0.0;
    float count = 0.0;
    for (int i = -slabReach; i <= slabReach; ++i) {
        vec3 here = at + float(i) * stride;
        float value = IS_INTERPOLATED != 0 ? blendedValue(voxels, here) : nearestValue(voxels, here);
        if (isInside(here) && !isnan(value)) {
            joined = SLAB == 1 ? max(joined, value) : SLAB == 2 ? min(joined, value) : joined + value;
            count += 1.0;
        }
    }
    return layer.valueScale * (SLAB == 3 ? joined / max(count, 1.0) : joined);
}

bool isMaskedOut() {
    vec2 fromMiddle = (texCoord - 0.5) * vec2(length(planeRight) / length(planeUp), 1.0);
    vec2 square = floor(fromMiddle / mix(0.02, 0.3, maskShare));
    bool showsSecond = MASK == 1 ? mod(square.x + square.y, 2.0) > 0.5 : texCoord.x > maskShare;
    return MASK != 0 && showsSecond != (isSecond != 0);
}

// The nine voxels around a place vote, weighted by a quadratic spline. Returns the winner, and how
// far it leads.
vec2 smoothLabel(vec3 at) {
    vec3 size = SHAPE(red);
    vec3 apart = fract(at * size) - 0.5;
    vec2 off = vec2(dot(apart, step(1.0, voxelAcross)), dot(apart, step(1.0, voxelDown)));
    vec3 middle = at - (off.x * voxelAcross + off.y * voxelDown) / size;
    vec3 across = vec3(0.5 * (0.5 - off.x) * (0.5 - off.x), 0.75 - off.x * off.x, 0.5 * (0.5 + off.x) * (0.5 + off.x));
    vec3 down = vec3(0.5 * (0.5 - off.y) * (0.5 - off.y), 0.75 - off.y * off.y, 0.5 * (0.5 + off.y) * (0.5 + off.y));
    float labels[9];
    for (int i = 0; i < 9; ++i) {
        labels[i] = nearestValue(red, middle + (float(i % 3 - 1) * voxelAcross + float(i / 3 - 1) * voxelDown) / size);
    }
    vec3 best = vec3(labels[4], 0.0, 0.0);   // The label, its votes and the next one's.
    for (int i = 0; i < 9; ++i) {
        float votes = 0.0;
        for (int k = 0; k < 9; ++k) {
            votes += labels[k] == labels[i] ? across[k % 3] * down[k / 3] : 0.0;
        }
        if (labels[i] != best.x || best.y == 0.0) {
            best = votes > best.y ? vec3(labels[i], votes, best.y) : vec3(best.xy, max(best.z, votes));
        }
    }
    return vec2(layer.valueScale * best.x, best.y - best.z);
}

// Averages over the pixel where it spans several voxels, so that fine detail does not shimmer.
float shownValue(SAMPLER voxels, vec3 at, vec3 stepX, vec3 stepY) {
    if (SLAB != 0) {
        return slabValue(voxels, at);
    }
    if (IS_INTERPOLATED == 0) {
        return layer.valueScale * nearestValue(voxels, at);
    }
    vec3 size = SHAPE(voxels);
    int taps = int(clamp(max(length(stepX * size), length(stepY * size)) * 0.75, 1.0, 4.0));
    float sum = 0.0;
    for (int i = 0; i < taps * taps; ++i) {
        vec2 offset = (vec2(i % taps, i / taps) + 0.5) / float(taps) - 0.5;
        sum += blendedValue(voxels, at + offset.x * stepX + offset.y * stepY);
    }
    // Blending with infinity or NaN gives no colour at all.
    return layer.valueScale *
           (isnan(sum) || isinf(sum) ? nearestValue(voxels, at) : sum / float(taps * taps));
}

bool differsAhead(vec3 at, vec3 stepX, vec3 stepY) {
    float own = nearestValue(red, at);
    return nearestValue(red, at + pixelRatio * stepX) != own ||
           nearestValue(red, at + pixelRatio * stepY) != own;
}

bool isOnOutline(vec3 at, vec3 stepX, vec3 stepY, float reach) {
    return differsAhead(at, reach * stepX, reach * stepY) ||
           differsAhead(at, -reach * stepX, -reach * stepY);
}

vec4 shade() {
    vec2 screen = 2.0 * texCoord - 1.0;
    vec3 position = screen.x * planeRight + screen.y * planeUp;
    vec3 at = (layer.toTexture * vec4(position, 1.0)).xyz;
    vec3 stepX = dFdx(at);
    vec3 stepY = dFdy(at);
    float line = HAS_ISO_LINES != 0 ? isoLine(layer, layer.valueScale * blendedValue(red, at)) : 0.0;
    float own = layer.valueScale * nearestValue(red, at);
    // From the label's edge, in logical pixels.
    float depth = 1e6;
    if (IS_SMOOTH != 0) {
        vec2 vote = smoothLabel(at);
        float voxelsPerPixel = pixelRatio * max(length(stepX * SHAPE(red)), length(stepY * SHAPE(red)));
        own = vote.x;
        depth = vote.y < 0.95 && voxelsPerPixel < 0.5 ? vote.y / (1.7 * voxelsPerPixel) : 1e6;
        stepX *= voxelsPerPixel < 0.5 ? 0.0 : 1.0;
        stepY *= voxelsPerPixel < 0.5 ? 0.0 : 1.0;
    }
    bool isBackground = own == 0.0 && (KIND == LABELS || KIND == DISTANCE || KIND == MEASURE);
    if (!isInside(at) || isMaskedOut() || isnan(own) || isBackground || (KIND == LABELS && isHidden(layer, own))) {
        return vec4(0.0);
    }
    // An outline is too thin to show through; it fades only at low opacity.
    float lineOpacity = min(1.0, 2.0 * layer.opacity);
    if (EDGES >= 2) {
        if (EDGES == 3) {
            return vec4(1.0, 0.95, 0.6, 1.0) * (depth < 0.5 || differsAhead(at, stepX, stepY) ? layer.opacity : 0.0);
        }
        return vec4(labelColour(layer, round(own)), 1.0) *
               (depth < 1.5 || isOnOutline(at, stepX, stepY, 1.5) ? lineOpacity : 0.0);
    }
    if ((KIND == LABELS || KIND == MEASURE) && EDGES == 1 &&
        (depth < 1.0 || isOnOutline(at, stepX, stepY, 1.0))) {
        vec3 fill = KIND == LABELS ? labelColour(layer, round(own)) : mapColour(layer, own).rgb;
        return vec4(0.5 * fill, 1.0) * lineOpacity;
    }
    if (KIND == LABELS) {
        return vec4(labelColour(layer, round(own)), 1.0) * layer.opacity;
    }
    float value = shownValue(red, at, stepX, stepY);
    vec3 colour = mapColour(layer, value).rgb;
    if (KIND == COLOUR) {
        colour = vec3(windowed(layer, value), windowed(layer, shownValue(green, at, stepX, stepY)),
                      windowed(layer, shownValue(blue, at, stepX, stepY)));
    }
    vec4 shown = vec4(colour, layer.isAdditive != 0 ? 0.0 : 1.0) * layer.opacity;
    return mix(shown, vec4(lineOpacity), 0.7 * line);
}
