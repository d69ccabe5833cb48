// A vertex of a layer's surface. The loader defines IS_TRANSLUCENT, for the pass that it is drawn in,
// IS_MAPPED and IS_CLIPPED.

uniform Layer layer;
uniform Layer map;
uniform sampler3D mapVoxels;
uniform mat4 toScene;
uniform mat4 toEye;
uniform mat4 projection;
uniform vec3 spacing;
uniform vec3 size;
uniform vec3 cutPoint;
uniform vec3 cutNormal;
uniform int isCropped;
uniform mat4 toCrop;

in vec3 place;
in vec4 outwards;
in uint label;
in uint voxel;

out vec3 normal;
out vec3 eye;
out vec4 colour;

#if IS_MAPPED
float mapValueAt(vec3 index) {
    vec3 at = (map.toTexture * toScene * vec4(index, 1.0)).xyz;
    float value = map.valueScale * nearestValue(mapVoxels, at);
    bool isEmpty = !isInside(at) || isnan(value) || value == 0.0 && (map.kind == MEASURE || map.kind == LABELS);
    return isEmpty ? 3e38 : value;
}

// That of the voxel that the vertex covers, which is what the numbers are made of. Grey for none.
vec3 mappedColour() {
    uint row = voxel / uint(size.x);
    float value = mapValueAt(vec3(voxel % uint(size.x), row % uint(size.y), row / uint(size.y)));
    return value >= 3e38 ? vec3(0.6) : map.kind == LABELS ? listedColour(map, round(value)).rgb : mapColour(map, value).rgb;
}
#endif

void main() {
    colour = layer.kind == LABELS ? listedColour(layer, float(label)) : mapColour(layer, 0.0);
#if IS_MAPPED
    colour.rgb = mappedColour();
#endif
    if (layer.kind == LABELS && float(label) == layer.selectedLabel) {
        colour.rgb = mix(colour.rgb, vec3(1.0), IS_MAPPED != 0 ? 0.2 : 0.6);
    }
    vec4 position = toScene * vec4(place, 1.0);
    eye = (toEye * position).xyz;
    normal = mat3(toEye) * (mat3(toScene) * (outwards.xyz / spacing));
    bool isDrawn = IS_TRANSLUCENT != 0 ? colour.a > 0.0 && colour.a < 1.0 : colour.a >= 1.0;
    gl_Position = isDrawn ? projection * vec4(eye, 1.0) : vec4(2.0, 2.0, 2.0, 1.0);
#if IS_CLIPPED
    // A box that ends where the image does must not shave the surface there.
    vec3 inBox = isCropped != 0 ? (toCrop * position).xyz : vec3(0.5);
    gl_ClipDistance[0] = cutNormal == vec3(0.0) ? 1.0 : dot(cutNormal, cutPoint - position.xyz);
    gl_ClipDistance[1] = inBox.x + 0.002;
    gl_ClipDistance[2] = inBox.y + 0.002;
    gl_ClipDistance[3] = inBox.z + 0.002;
    gl_ClipDistance[4] = 1.002 - inBox.x;
    gl_ClipDistance[5] = 1.002 - inBox.y;
    gl_ClipDistance[6] = 1.002 - inBox.z;
#endif
}
