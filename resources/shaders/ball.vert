// Two triangles around each ball: its section by the slice, or with IS_SOLID its silhouette.

uniform samplerBuffer balls;    // The centre and the radius.
uniform mat4 toEye;
uniform mat4 projection;
uniform float sliceDepth;
uniform float unitsPerPixel;
uniform vec4 cut;               // What lies on the plane's positive side is cut away.
uniform vec3 toVoxels[3];
uniform float cropLow[3];
uniform float cropHigh[3];

out vec3 point;
flat out vec4 ball;

void main() {
    const vec2 corners[6] = vec2[](vec2(-1, -1), vec2(1, -1), vec2(1, 1), vec2(-1, -1), vec2(1, 1), vec2(-1, 1));
    vec2 corner = corners[gl_VertexID % 6];
    vec4 given = texelFetch(balls, gl_VertexID / 6);
    ball = vec4((toEye * vec4(given.xyz, 1.0)).xyz, given.w);
#if IS_SOLID
    float clearance = dot(ball.xyz, ball.xyz) - ball.w * ball.w;
    bool isShown = clearance > 0.0 && dot(cut, vec4(given.xyz, 1.0)) <= 0.0;
    for (int axis = 0; axis < 3; ++axis) {
        float along = dot(toVoxels[axis], given.xyz);
        isShown = isShown && along >= cropLow[axis] && along <= cropHigh[axis];
    }
    vec3 right = normalize(cross(ball.xyz, vec3(0.0, 1.0, 0.0)));
    vec3 up = normalize(cross(right, ball.xyz));
    point = ball.xyz + (corner.x * right + corner.y * up) * ball.w * length(ball.xyz) * inversesqrt(clearance);
#else
    float height = ball.z + sliceDepth;
    bool isShown = abs(height) < ball.w;
    // In logical pixels, from the centre.
    ball.w = sqrt(ball.w * ball.w - height * height) / unitsPerPixel;
    point = vec3(corner * (ball.w + 2.5), 0.0);
#endif
    vec3 eye = IS_SOLID != 0 ? point : vec3(ball.xy + point.xy * unitsPerPixel, -sliceDepth);
    gl_Position = isShown ? projection * vec4(eye, 1.0) : vec4(2.0, 2.0, 2.0, 1.0);
}
