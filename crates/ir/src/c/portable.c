#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#ifndef KA_FUNCTION
#define KA_FUNCTION static inline
#endif
#ifndef KA_TABLE
#define KA_TABLE static const
#endif
#ifndef KA_FENCE
#define KA_FENCE() __atomic_thread_fence(__ATOMIC_SEQ_CST)
#endif
#ifndef KA_COMPARE_EXCHANGE
#define KA_COMPARE_EXCHANGE(pointer, expected, desired) __sync_val_compare_and_swap(pointer, expected, desired)
#endif

#define KA_HELPERS(bits, Word, Float) \
    KA_FUNCTION Float ka_float##bits(Word word) { Float x; memcpy(&x, &word, sizeof x); return x; } \
    KA_FUNCTION Word ka_word##bits(Float x) { Word word; memcpy(&word, &x, sizeof x); return word; } \
    /* With `fmin` and `fmax`, a signalling NaN may win. */ \
    KA_FUNCTION Float ka_fmin##bits(Float a, Float b) { return a != a || b < a ? b : a; } \
    KA_FUNCTION Float ka_fmax##bits(Float a, Float b) { return a != a || b > a ? b : a; } \
    KA_FUNCTION Word ka_swap##bits(Word *pointer, Word word) { \
        Word old, seen = *(volatile Word *)pointer; \
        do { old = seen; seen = KA_COMPARE_EXCHANGE(pointer, old, word); } while (seen != old); \
        return old; \
    }
KA_HELPERS(32, uint32_t, float)
KA_HELPERS(64, uint64_t, double)

KA_FUNCTION uint32_t ka_count_ones(uint64_t x) {
    x -= x >> 1 & 0x5555555555555555ULL;
    x = (x & 0x3333333333333333ULL) + (x >> 2 & 0x3333333333333333ULL);
    return (uint32_t)(((x + (x >> 4)) & 0x0f0f0f0f0f0f0f0fULL) * 0x0101010101010101ULL >> 56);
}
KA_FUNCTION uint32_t ka_leading_zeros64(uint64_t x) {
    for (int shift = 1; shift < 64; shift *= 2) x |= x >> shift;
    return ka_count_ones(~x);
}
KA_FUNCTION uint32_t ka_leading_zeros32(uint32_t x) { return ka_leading_zeros64(x) - 32; }

KA_FUNCTION uint32_t ka_mul_high_u32(uint64_t a, uint64_t b) { return (uint32_t)(a * b >> 32); }
KA_FUNCTION int32_t ka_mul_high_i32(int64_t a, int64_t b) { return (int32_t)(a * b >> 32); }
KA_FUNCTION uint64_t ka_mul_high_u64(uint64_t a, uint64_t b) {
    const uint64_t a0 = (uint32_t)a, a1 = a >> 32, b0 = (uint32_t)b, b1 = b >> 32;
    const uint64_t middle = a1 * b0 + (a0 * b0 >> 32);
    return a1 * b1 + (middle >> 32) + ((a0 * b1 + (uint32_t)middle) >> 32);
}
KA_FUNCTION int64_t ka_mul_high_i64(int64_t a, int64_t b) {
    return (int64_t)(ka_mul_high_u64(a, b) - (a < 0 ? (uint64_t)b : 0) - (b < 0 ? (uint64_t)a : 0));
}
