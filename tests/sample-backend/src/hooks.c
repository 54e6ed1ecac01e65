#include <stdbool.h>
#include <stdint.h>

// `Context` in run.rs starts with these.
typedef struct {
    void (*barrier)(void *context);
    void (*fault)(void *context, uint32_t site, uint64_t item, uint64_t a, uint64_t b, uint64_t c, uint64_t d);
    bool (*faulted)(void *context);
} backend_hooks;

#define KA_BARRIER() ((backend_hooks *)ka_context)->barrier(ka_context)
#define KA_FAULT(...) ((backend_hooks *)ka_context)->fault(ka_context, __VA_ARGS__)
#define KA_FAULTED() ((backend_hooks *)ka_context)->faulted(ka_context)

