
// NVIDIA's fast `powf` is exp2(y * log2(x)), which is NaN for every negative `x`, and for 0 to the power 0.
#ifndef __HIP__
static __device__ __forceinline__ float ka_powf(float x, float y) {
    const bool is_whole = truncf(y) == y, is_odd = is_whole && truncf(0.5f * y) != 0.5f * y;
    const float power = powf(is_whole ? fabsf(x) : x, y);
    return y == 0.0f ? 1.0f : is_odd ? copysignf(power, x) : power;
}
#undef powf
#define powf ka_powf
#endif
