// Times NVIDIA's CUB on the work of some rows of ../algorithms/table. Its temporary memory is allocated beforehand.
// nvcc -O3 -arch=native cub.cu -o cub && ./cub
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cub/cub.cuh>

const int COUNT = 1 << 27, ROUNDS = 5;

static void check(cudaError_t status) {
    if (status == cudaSuccess) return;
    fprintf(stderr, "%s\n", cudaGetErrorString(status));
    exit(1);
}

__global__ void scramble(unsigned long long *longs) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned long long z = i * 0x9e3779b97f4a7c15ULL;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9ULL;
    z = (z ^ z >> 27) * 0x94d049bb133111ebULL;
    longs[i] = z ^ z >> 31;
}

struct IsEven {
    __device__ bool operator()(unsigned word) const { return word % 2 == 0; }
};

template <class Work> void row(const char *name, Work work) {
    cudaEvent_t start, end;
    check(cudaEventCreate(&start));
    check(cudaEventCreate(&end));
    float best = 1e9f, taken;
    for (int round = 0; round < ROUNDS; round++) {
        check(cudaEventRecord(start));
        check(work());
        check(cudaEventRecord(end));
        check(cudaEventSynchronize(end));
        check(cudaEventElapsedTime(&taken, start, end));
        best = std::min(best, taken);
    }
    printf("| %-20s | %7.2f |\n", name, best);
}

int main() {
    unsigned long long *longs, *long_out;
    unsigned *values, *values_out;
    void *room;
    size_t bytes = 24ULL * COUNT;
    check(cudaMalloc(&longs, 8ULL * COUNT));
    check(cudaMalloc(&long_out, 8ULL * COUNT));
    check(cudaMalloc(&values, 4ULL * COUNT));
    check(cudaMalloc(&values_out, 4ULL * COUNT));
    check(cudaMalloc(&room, bytes));
    scramble<<<COUNT / 256, 256>>>(longs);
    unsigned *words = (unsigned *)longs, *out = (unsigned *)long_out;
    row("reduce u32", [&] { return cub::DeviceReduce::Sum(room, bytes, words, out, COUNT); });
    row("scan u32", [&] { return cub::DeviceScan::InclusiveSum(room, bytes, words, out, COUNT); });
    row("filter u32, half", [&] { return cub::DeviceSelect::If(room, bytes, words, out, values, COUNT, IsEven{}); });
    row("sort u32", [&] { return cub::DeviceRadixSort::SortKeys(room, bytes, words, out, COUNT); });
    row("sort u64", [&] { return cub::DeviceRadixSort::SortKeys(room, bytes, longs, long_out, COUNT); });
    row("argsort u32", [&] { return cub::DeviceRadixSort::SortPairs(room, bytes, words, out, values, values_out, COUNT); });
}
