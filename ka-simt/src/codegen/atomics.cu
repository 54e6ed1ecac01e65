
// The hardware's atomic add flushes subnormals, which can change the sum only if `x` is below 2^-100.
static __device__ __forceinline__ float ka_atomic_add(float *sum, float x) {
    if ((__float_as_uint(x) & 0x7f800000U) >= 0x0d800000U) return atomicAdd(sum, x);
    u32 old, seen = *(volatile u32 *)sum;
    do {
        old = seen;
        const u32 next = __float_as_uint(__uint_as_float(old) + x);
        if (next != old) seen = atomicCAS((u32 *)sum, old, next);
    } while (seen != old);
    return __uint_as_float(old);
}
