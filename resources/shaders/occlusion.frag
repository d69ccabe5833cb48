// Darkens each pixel by how much of the picture nearby rises above its surface.

uniform sampler2D depths;
uniform mat4 projection;

const int SAMPLES = 16;
const float REACH = 0.09;   // As a share of half the picture's shorter side.

vec3 pointAt(vec2 at) {
    vec2 size = vec2(textureSize(depths, 0));
    vec2 pixel = floor(clamp(at * size, vec2(0.0), size - 1.0));
    float z = -projection[3][2] / (2.0 * texelFetch(depths, ivec2(pixel), 0).r - 1.0 + projection[2][2]);
    return vec3((2.0 * (pixel + 0.5) / size - 1.0) * -z / vec2(projection[0][0], projection[1][1]), z);
}

// Towards the side that goes on more evenly, so that an outline does not tilt the normal.
vec3 tangent(vec3 own, vec2 stride) {
    vec3 ahead = pointAt(texCoord + stride) - own;
    vec3 behind = own - pointAt(texCoord - stride);
    return abs(ahead.z) < abs(behind.z) ? ahead : behind;
}

vec4 shade() {
    if (textureLod(depths, texCoord, 0.0).r >= 1.0) {
        return vec4(0.0);
    }
    vec2 size = vec2(textureSize(depths, 0));
    vec3 own = pointAt(texCoord);
    vec2 stride = max(1.0, round(1.5 * pixelRatio)) / size;
    vec3 normal = normalize(cross(tangent(own, vec2(stride.x, 0.0)), tangent(own, vec2(0.0, stride.y))) + vec3(0.0, 0.0, 1e-30));
    float reach = REACH * -own.z / max(projection[0][0], projection[1][1]);
    float turn = 0.4 * fract(dot(gl_FragCoord.xy, vec2(0.754878, 0.569840)));
    float blocked = 0.0;
    for (int i = 0; i < SAMPLES; ++i) {
        float angle = 2.4 * float(i) + turn;
        vec2 away = vec2(cos(angle), sin(angle)) * (float(i) + 1.0 + turn) / float(SAMPLES);
        vec3 apart = pointAt(texCoord + away * 0.5 * REACH * min(size.x, size.y) / size) - own;
        float far = length(apart) + 1e-30;
        blocked += max(0.0, dot(normal, apart) / far - 0.2) / (1.0 + pow(far / (3.0 * reach), 2.0));
    }
    return vec4(0.0, 0.0, 0.0, min(0.6, 1.9 * blocked / float(SAMPLES)));
}
