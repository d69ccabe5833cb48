// Casts one ray through all layers at once, so that they hide each other whatever their grids.
// The loader defines LAYERS, their KINDS, and FOR_EACH_SOLID, FOR_EACH_PROJECTION and FOR_EACH_SURFACE(action) as
// action(index, sampler) from the top down. Of a surface, only the face where it is cut is drawn here.

uniform Layer layers[LAYERS];
uniform sampler2D opaqueDepth;
uniform mat4 screenToScene;
uniform vec3 cutPoint;
uniform vec3 cutNormal;     // Points into what is cut away.
uniform int isCropped;
uniform mat4 toCrop;
uniform int occlusionSamples;
uniform float stepLength;
uniform float unitLength;   // A preset's opacity is that of a slab this thick.

struct Ray {
    vec3 start;
    vec3 direction;
};

// Software takes both sides of every branch that the compiler cannot remove.
Layer layerAt(int i) {
    Layer layer = layers[i];
    layer.kind = int[](KINDS)[i];
    return layer;
}

vec3 unproject(float depth) {
    vec4 point = screenToScene * vec4(2.0 * vec3(texCoord, depth) - 1.0, 1.0);
    return point.xyz / point.w;
}

Ray inBox(mat4 toBox, Ray ray) {
    return Ray((toBox * vec4(ray.start, 1.0)).xyz, mat3(toBox) * ray.direction);
}

// Widens `span` to take in the part of the ray inside the unit cube.
vec2 including(vec2 span, Ray ray) {
    vec3 toLow = -ray.start / ray.direction;
    vec3 toHigh = (1.0 - ray.start) / ray.direction;
    vec3 near = min(toLow, toHigh);
    vec3 far = max(toLow, toHigh);
    vec2 own = vec2(max(near.x, max(near.y, near.z)), min(far.x, min(far.y, far.z)));
    return own.x < own.y ? vec2(min(span.x, own.x), max(span.y, own.y)) : span;
}

bool isEmpty(Layer layer, float value) {
    return layer.kind >= MEASURE && isnan(value) || layer.kind != MARGIN && value == 0.0 ||
           layer.kind == LABELS && isHidden(layer, value);
}

// The colour and opacity of a layer's material at a point; not premultiplied.
vec4 material(Layer layer, SAMPLER voxels, vec3 at) {
    if (!isInside(at)) {
        return vec4(0.0);
    }
    if (layer.kind == INTENSITY) {
        vec4 mapped = mapColour(layer, layer.valueScale * blendedValue(voxels, at));
        return vec4(mapped.rgb, mapped.a * layer.opacity);
    }
    float own = layer.valueScale * nearestValue(voxels, at);
    if (isEmpty(layer, own)) {
        return vec4(0.0);
    }
    // A region is all of one material: the densest that its preset has.
    if (layer.kind == LABELS) {
        float opacity = listedColour(layer, round(own)).a;
        return vec4(labelColour(layer, round(own)), opacity < 1.0 ? 0.03 * opacity : 0.9);
    }
    float density = mapColour(layer, 1e38).a * min(1.0, 1.6 * layer.opacity);
    float value = layer.kind == DISTANCE ? blendedValue(voxels, at) : own;
    return vec4(mapColour(layer, isnan(value) ? own : value).rgb, density);
}

float surfaceField(Layer layer, SAMPLER voxels, vec3 at) {
    float value = blendedValue(voxels, at);
    return layer.kind == LABELS ? min(abs(value) * layer.valueScale, 1.0) : value;
}

vec3 lit(Layer layer, SAMPLER voxels, vec3 at, vec3 colour, vec3 direction) {
    vec3 reach = (layer.kind == INTENSITY ? 1.0 : 2.5) / SHAPE(voxels);
    vec3 slope = vec3(0.0);
    // A margin's values say nothing of its surface, so that is felt for in many directions.
    for (int i = 0; i < 48 && layer.kind == MARGIN; ++i) {
        float z = 1.0 - (2.0 * float(i) + 1.0) / 48.0;
        vec3 way = vec3(sqrt(1.0 - z * z) * vec2(cos(2.4 * float(i)), sin(2.4 * float(i))), z);
        slope += isnan(nearestValue(voxels, at + 1.3 * way * reach)) ? way : vec3(0.0);
    }
    for (int axis = 0; axis < 3 && layer.kind != MARGIN; ++axis) {
        vec3 offset = vec3(equal(ivec3(0, 1, 2), ivec3(axis))) * reach;
        slope[axis] = surfaceField(layer, voxels, at + offset) - surfaceField(layer, voxels, at - offset);
    }
    vec3 normal = (slope / reach) * mat3(layer.toTexture);
    float size = length(normal);
    float facing = size > 0.0 && !isinf(size) ? abs(dot(normal, direction)) / size : 1.0;
    if (layer.kind == MARGIN) {
        return colour * (0.45 + 0.55 * facing); // A highlight would read as the middle of its scale.
    }
    return colour * (0.35 + 0.8 * facing) + 0.12 * facing * facing + 0.16 * pow(facing, 14.0);
}

void addSample(inout vec4 sum, vec4 material, float thickness) {
    float alpha = 1.0 - pow(max(1.0 - material.a, 1e-6), thickness / unitLength);
    sum += (1.0 - sum.a) * alpha * vec4(material.rgb, 1.0);
}

// Where the ray enters the volume, material is cut open: it shows its colours unlit, with lines.
void addCutFace(inout vec4 sum, Layer layer, SAMPLER voxels, vec3 at) {
    float line = isoLine(layer, layer.valueScale * blendedValue(voxels, at));
    vec4 face = material(layer, voxels, at);
    addSample(sum, vec4(mix(face.rgb, vec3(1.0), 0.7 * line), face.a), unitLength);
}

// Lighting is most of the cost, and a faint haze does not show it.
bool needsLight(vec4 material) {
    return material.a > 0.02;
}

void addInterior(inout vec4 sum, vec4 inside) {
    if (inside.a > 0.0) {
        addSample(sum, inside, stepLength);
    }
}

// Its light adds to what lies behind, so that channels mix and surfaces show through.
void addProjection(inout vec4 sum, Layer layer, float highest) {
    sum.rgb += mapColour(layer, layer.valueScale * highest).rgb * layer.opacity;
}

bool isCutAway(vec3 point) {
    return dot(cutNormal, point - cutPoint) > 0.0 || isCropped != 0 && !isInside((toCrop * vec4(point, 1.0)).xyz);
}

// How much of the light reaches a point, from all around. An open surface gets half of it.
float openness(vec3 point) {
    float blocked = 0.0;
    for (int k = 0; k < occlusionSamples; ++k) {
        float z = 1.0 - (2.0 * float(k) + 1.0) / float(occlusionSamples);
        vec3 way = vec3(sqrt(1.0 - z * z) * vec2(cos(2.4 * float(k)), sin(2.4 * float(k))), z);
        vec3 around = point + way * unitLength * (k % 2 == 0 ? 5.0 : 12.0);
        float density = 0.0;
#define BLOCK(i, voxels) density += material(layerAt(i), voxels, (layers[i].toTexture * vec4(around, 1.0)).xyz).a;
        FOR_EACH_SOLID(BLOCK)
        blocked += isCutAway(around) ? 0.0 : min(1.0, 3.0 * density);
    }
    return 1.0 - blocked / float(occlusionSamples);
}

vec4 shade() {
    Ray ray = Ray(unproject(0.0), normalize(unproject(1.0) - unproject(0.0)));
    Ray rays[LAYERS];
    vec2 span = vec2(1e30, -1e30);
#define ENTER(i, voxels) rays[i] = inBox(layers[i].toTexture, ray); span = including(span, rays[i]);
    FOR_EACH_SOLID(ENTER)
    FOR_EACH_PROJECTION(ENTER)
    FOR_EACH_SURFACE(ENTER)
    float stop = distance(ray.start, unproject(texture(opaqueDepth, texCoord).r));
    span = vec2(max(span.x, 0.0), min(span.y, stop));
    float unclipped = span.x;

    float approach = dot(cutNormal, ray.direction);
    float height = dot(cutNormal, ray.start - cutPoint);
    if (approach < 0.0) {
        span.x = max(span.x, -height / approach);
    } else if (approach > 0.0) {
        span.y = min(span.y, -height / approach);
    }
    if (isCropped != 0) {
        vec2 kept = including(vec2(1e30, -1e30), inBox(toCrop, ray));
        span = vec2(max(span.x, kept.x), min(span.y, kept.y));
    }

    vec4 sum = vec4(0.0);
    float along = span.x + 0.05 * unitLength;
#define HERE(i) (rays[i].start + along * rays[i].direction)
#define CUT(i, voxels) addCutFace(sum, layerAt(i), voxels, HERE(i));
    FOR_EACH_SURFACE(CUT)
    sum *= span.x > unclipped + unitLength ? 1.0 : 0.0;
    FOR_EACH_SOLID(CUT)
    if (span.x >= span.y) {
        return vec4(0.0);
    }
    vec4 face = sum;
    float highest[LAYERS];
    bool goesOn = false;
#define GO_ON(i, voxels) highest[i] = -3e38; goesOn = true;
    FOR_EACH_SOLID(GO_ON)
    FOR_EACH_PROJECTION(GO_ON)
    // Neighbouring rays start at different depths, which turns bands into fine grain.
    along += stepLength * fract(dot(gl_FragCoord.xy, vec2(0.754878, 0.569840)));
    float halfway = along;
    vec4 found[LAYERS];
    for (; goesOn && along < span.y && sum.a < 0.98; along += stepLength) {
        // Neighbouring rays run in step, so each first goes on to its next sample that needs light.
        bool isLit = false;
        for (; along < span.y && sum.a < 0.98; along += stepLength) {
            halfway = sum.a < 0.5 ? along : halfway;
#define RAISE(i, voxels) if (isInside(HERE(i))) { float own = blendedValue(voxels, HERE(i)); highest[i] = own > highest[i] ? own : highest[i]; }
            FOR_EACH_PROJECTION(RAISE)
#define FIND(i, voxels) found[i] = material(layerAt(i), voxels, HERE(i)); isLit = isLit || needsLight(found[i]);
            FOR_EACH_SOLID(FIND)
            if (isLit) {
                break;
            }
#define ADD(i, voxels) addInterior(sum, found[i]);
            FOR_EACH_SOLID(ADD)
        }
#define LIGHT(i, voxels) if (needsLight(found[i])) { found[i].rgb = lit(layerAt(i), voxels, HERE(i), found[i].rgb, ray.direction); }
        if (isLit) {
            FOR_EACH_SOLID(LIGHT)
            FOR_EACH_SOLID(ADD)
        }
    }
    if (occlusionSamples > 0 && sum.a >= 0.5 && face.a < 0.5) {
        float light = min(1.0, 0.3 + 1.35 * openness(ray.start + (halfway - unitLength) * ray.direction));
        sum.rgb = mix(face.rgb, sum.rgb, light);
    }
#define PROJECT(i, voxels) if (highest[i] > -3e38) { addProjection(sum, layerAt(i), highest[i]); }
    FOR_EACH_PROJECTION(PROJECT)
    return sum;
}
