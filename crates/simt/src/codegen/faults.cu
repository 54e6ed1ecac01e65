
// The first item to claim the launch's slot fills its record, which is in the host's memory.
static __device__ __forceinline__ void ka_post(u32 *claim, u64 *record, u32 site, u64 item, u64 a, u64 b, u64 c, u64 d) {
    if (atomicExch(claim, 1U) != 0U) return;
    record[0] = site + 1U;
    record[1] = item;
    record[2] = a;
    record[3] = b;
    record[4] = c;
    record[5] = d;
}
#define KA_FAULT(site, item, a, b, c, d) ka_post(ka_claim, ka_record, site, item, a, b, c, d)
#define KA_FAULTED() (*(volatile u32 *)ka_claim != 0U)
