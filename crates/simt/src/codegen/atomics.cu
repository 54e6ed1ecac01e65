
// AMD's atomic add of floats does nothing to fine-grained memory, which a user's own may be.
#ifdef __HIP__
#define KA_ATOMIC_ADD(sum, x) ka_atomic_add(sum, x, ka_is_ours)
#else
#define KA_ATOMIC_ADD(sum, x) ka_atomic_add(sum, x, true)
#endif

// The hardware's atomic add flushes subnormals, which can change the sum only if `x` is below 2^-100.
static __device__ __forceinline__ float ka_atomic_add(float *sum, float x, bool has_hardware) {
    if (has_hardware && (__float_as_uint(x) & 0x7f800000U) >= 0x0d800000U) return atomicAdd(sum, x);
    u32 old, seen = *(volatile u32 *)sum;
    do {
        old = seen;
        const u32 next = __float_as_uint(__uint_as_float(old) + x);
        if (next != old) seen = atomicCAS((u32 *)sum, old, next);
    } while (seen != old);
    return __uint_as_float(old);
}

static __device__ __forceinline__ double ka_atomic_add(double *sum, double x, bool has_hardware) {
    if (has_hardware) return atomicAdd(sum, x);
    u64 old, seen = *(volatile u64 *)sum;
    do {
        old = seen;
        seen = atomicCAS((u64 *)sum, old, (u64)__double_as_longlong(__longlong_as_double((i64)old) + x));
    } while (seen != old);
    return __longlong_as_double((i64)old);
}
