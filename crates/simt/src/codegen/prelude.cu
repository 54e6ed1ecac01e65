typedef signed char i8;
typedef short i16;
typedef int i32;
typedef long long i64;
typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;

// Without an effect, a loop that may not end is deleted, and the checks that it implied with it.
// NVIDIA's assembler needs a real instruction. This one only signals to a profiler.
#ifdef __CUDA_ARCH__
#define KA_KEEP_LOOP asm volatile("pmevent 0;")
#else
#define KA_KEEP_LOOP asm volatile("")
#endif
