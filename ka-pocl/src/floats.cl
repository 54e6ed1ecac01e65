// PoCL's float functions cast to integers. For a constant that is NaN or huge that is undefined, and the compiler
// gives any result, or drops the code round the call. So it must not see their operands.
#define KA_OPERAND(x) ({ __typeof__((x) + 0) ka_hidden = (x); __asm__("" : "+m"(ka_hidden)); ka_hidden; })
// These can be single instructions. With none, clang's builtins would call the C library, which PoCL does not link.
#if (defined(__SSE4_1__) || defined(__aarch64__)) && __has_builtin(__builtin_elementwise_roundeven)
#undef floor
#undef ceil
#undef trunc
#undef rint
#define floor __builtin_elementwise_floor
#define ceil __builtin_elementwise_ceil
#define trunc __builtin_elementwise_trunc
#define rint __builtin_elementwise_roundeven
#endif
