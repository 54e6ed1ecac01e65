
// What `overrides.rs` calls.
#define KA_PURE static __device__ __forceinline__

#ifdef __CUDA_ARCH__
KA_PURE float ka_pure_f16_to_f32(u16 bits) {
    float x;
    asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits));
    return x;
}
KA_PURE u16 ka_pure_f32_to_f16(float x) {
    u16 bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x));
    return bits;
}
#else
KA_PURE float ka_pure_f16_to_f32(u16 bits) { return __builtin_bit_cast(_Float16, bits); }
KA_PURE u16 ka_pure_f32_to_f16(float x) { return __builtin_bit_cast(u16, (_Float16)x); }
#endif

KA_PURE u16 ka_pure_f32_to_bf16(float x) {
#if __CUDA_ARCH__ >= 800
    u16 bits;
    asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(x));
    return bits;
#else
    const u32 bits = __float_as_uint(x);
    return bits << 1 > 0xff000000u ? bits >> 16 | 0x40 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
#endif
}

#define KA_SPECIAL(name) \
    KA_PURE float ka_pure_##name(float x) { return name##f(x); } \
    KA_PURE double ka_pure_##name(double x) { return name(x); }
KA_SPECIAL(erf) KA_SPECIAL(erfc) KA_SPECIAL(tgamma) KA_SPECIAL(lgamma)
