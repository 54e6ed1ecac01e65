// Conversions between f16 and f32. Without F16C they are those of `ka_core::backend::halves`.
#define REBIAS ((127 - 15) << 23)

INLINE float8 ka_pure_f16_to_f32x8(ushort8 bits) {
#if defined(__F16C__) && __has_builtin(__builtin_ia32_vcvtph2ps256)
    return __builtin_ia32_vcvtph2ps256(AS(bits, short8));
#elif defined(__F16C__)
    // Clang 22 lacks that builtin, and makes its instruction of this.
    typedef _Float16 halves __attribute__((ext_vector_type(8)));
    return CONVERT(AS(bits, halves), float8);
#else
    const int8 wide = CONVERT(bits, int8), size = wide & 0x7fff, shifted = size << 13;
    const int8 finite = size < 0x0400 ? AS(CONVERT(size, float8) * 0x1p-24f, int8) : shifted + REBIAS;
    const int8 special = shifted | 0x7f800000 | (size > 0x7c00) & 0x00400000;
    return AS(AS(size < 0x7c00 ? finite : special, uint8) | AS(wide, uint8) >> 15 << 31, float8);
#endif
}

INLINE ushort8 ka_pure_f32_to_f16x8(float8 x) {
#if defined(__F16C__) && __has_builtin(__builtin_ia32_vcvtps2ph256)
    return AS(__builtin_ia32_vcvtps2ph256(x, 0), ushort8);
#else
    const int8 size = AS(x, int8) & 0x7fffffff, normal = (size - REBIAS + 0xfff + (size >> 13 & 1)) >> 13;
    const int8 subnormal = AS(AS(size, float8) + 0.5f, int8) - 0x3f000000;
    const int8 number = size < REBIAS + (1 << 23) ? subnormal : normal < 0x7c00 ? normal : (int8)0x7c00;
    return CONVERT(AS(x, int8) >> 16 & 0x8000 | (size > 0x7f800000 ? 0x7e00 | size >> 13 & 0x03ff : number), ushort8);
#endif
}

#undef REBIAS
