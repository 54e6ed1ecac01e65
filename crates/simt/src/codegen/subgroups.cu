
// All the threads of a warp that have not exited reach each of these together.
#ifdef __HIP__
#define ka_ballot(holds) __ballot(holds)
#define ka_shuffle(word, lane) __shfl(word, (int)lane)
#else
#define ka_ballot(holds) __ballot_sync(0xffffffffU, holds)
#define ka_shuffle(word, lane) __shfl_sync(0xffffffffU, word, (int)lane)
#endif
