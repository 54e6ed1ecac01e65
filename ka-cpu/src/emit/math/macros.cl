#define COLD static __attribute__((noinline, cold))
#define ABS __builtin_elementwise_abs
#define LENGTH(array) (int)(sizeof(array) / sizeof(array[0]))
#define EACH_ON(k, mask) _Pragma("nounroll") for (int k = 0; k < LENGTH(mask); k++) if (mask[k])
// Whatever the kernel's float mode, `a * b + c` is rounded once if HAS_FMA, and nothing else is changed.
#if defined(__FMA__) || defined(__ARM_FEATURE_FMA)
#define HAS_FMA 1
#define AS_WRITTEN _Pragma("float_control(precise, on)") _Pragma("clang fp contract(on) reassociate(off)")
#else
#define HAS_FMA 0
#define AS_WRITTEN _Pragma("float_control(precise, on)") _Pragma("clang fp contract(off) reassociate(off)")
#endif
