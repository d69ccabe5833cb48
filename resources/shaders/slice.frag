// One layer on the camera's focal plane, with premultiplied alpha. The loader defines KIND,
// because software OpenGL pays for both sides of a branch.

uniform Layer layer;
uniform SAMPLER red;
uniform SAMPLER green;
uniform SAMPLER blue;
uniform vec3 planeRight;
uniform vec3 planeUp;

// Averages over the pixel where it spans several voxels, so that fine detail does not shimmer.
float shownValue(SAMPLER voxels, vec3 at, vec3 stepX, vec3 stepY) {
    if (layer.isInterpolated == 0) {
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
    float line = isoLine(layer, layer.valueScale * blendedValue(red, at));
    float own = layer.valueScale * nearestValue(red, at);
    bool isBackground = own == 0.0 && (KIND == LABELS || KIND == DISTANCE || KIND == MEASURE);
    if (!isInside(at) || isnan(own) || isBackground || (KIND == LABELS && isHidden(layer, own))) {
        return vec4(0.0);
    }
    // An outline is too thin to show through; it fades only at low opacity.
    float lineOpacity = min(1.0, 2.0 * layer.opacity);
    if (KIND == LABELS && layer.isOutlined != 0) {
        if (layer.isMesh != 0) {
            return vec4(1.0, 0.95, 0.6, 1.0) * (differsAhead(at, stepX, stepY) ? layer.opacity : 0.0);
        }
        return vec4(labelColour(layer, round(own)), 1.0) *
               (isOnOutline(at, stepX, stepY, 1.5) ? lineOpacity : 0.0);
    }
    if ((KIND == LABELS || KIND == MEASURE) && layer.isBordered != 0 &&
        isOnOutline(at, stepX, stepY, 1.0)) {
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
