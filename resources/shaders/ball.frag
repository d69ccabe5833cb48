// A ring with a dark rim, in premultiplied alpha, or with IS_SOLID a lit sphere.

uniform mat4 projection;
uniform vec4 colour;
uniform float pixelRatio;

in vec3 point;
flat in vec4 ball;

vec4 shade() {
#if IS_SOLID
    vec3 ray = normalize(point);
    vec3 nearest = ray * dot(ray, ball.xyz) - ball.xyz;
    float depth = ball.w * ball.w - dot(nearest, nearest);
    if (depth < 0.0) {
        discard;
    }
    vec3 normal = (nearest - ray * sqrt(depth)) / ball.w;
    vec4 hit = projection * vec4(ball.xyz + ball.w * normal, 1.0);
    gl_FragDepth = 0.5 + 0.5 * hit.z / hit.w;
    float facing = max(0.0, dot(normal, vec3(-0.33, 0.42, 0.845)));
    return vec4(colour.rgb * (0.28 + 0.7 * facing) + 0.3 * pow(facing, 30.0), 1.0);
#else
    // Small rings are thinner, so that a crowd of them does not hide the image.
    float halfWidth = clamp(ball.w / 8.0, 0.3, 0.8);
    float away = abs(length(point.xy) - ball.w);
    float ink = clamp((halfWidth - away) * pixelRatio + 0.5, 0.0, 1.0);
    float rim = 0.7 * clamp((2.0 * halfWidth - away) * pixelRatio + 0.5, 0.0, 1.0);
    return vec4(colour.rgb * ink, max(ink, rim)) * colour.a;
#endif
}
