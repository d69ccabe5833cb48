// A lit surface. A translucent one goes into VTK's two sums for blending in any order.

in vec3 normal;
in vec3 eye;
in vec4 colour;

void main() {
    const vec3 key = vec3(-0.38, 0.52, 0.765);
    const vec3 fill = vec3(0.72, -0.2, 0.66);
    vec3 facing = normalize(normal);
    vec3 toViewer = normalize(-eye);
    float light = 0.3 + 0.62 * max(0.0, dot(facing, key)) + 0.2 * max(0.0, dot(facing, fill));
    // On a map a highlight would read as a value.
    float gleam = (IS_MAPPED != 0 ? 0.04 : 0.22) * pow(max(0.0, dot(facing, normalize(key + toViewer))), 48.0);
    vec3 shown = gl_FrontFacing ? colour.rgb * light + gleam : colour.rgb * 0.8;
#if IS_TRANSLUCENT
    // Like glass, it is denser where it is seen edge on.
    float edgeOn = pow(1.0 - abs(dot(facing, toViewer)), 3.0);
    float opacity = mix(colour.a, min(1.0, 3.0 * colour.a), edgeOn);
    gl_FragData[0] = vec4(shown * opacity, opacity);
    gl_FragData[1] = vec4(opacity);
#else
    gl_FragData[0] = vec4(shown, 1.0);
#endif
}
