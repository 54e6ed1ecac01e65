// ../kernels/kernels.rs as a CUDA programmer writes it: 32-bit indices, `__restrict__`, and no bounds checks.
// Each kernel is compiled alone, after all that stands before the first.
#define IN(T) const T *__restrict__
#define OUT(T) T *__restrict__
#define X (blockIdx.x * blockDim.x + threadIdx.x)
#define Y (blockIdx.y * blockDim.y + threadIdx.y)

static __device__ float normal_cdf(float d) {
    float k = 1.0f / (1.0f + 0.2316419f * fabsf(d));
    float poly = k * (0.31938153f + k * (-0.35656378f + k * (1.7814779f + k * (-1.821256f + k * 1.3302745f))));
    float tail = 0.3989423f * expf(-0.5f * d * d) * poly;
    return d > 0 ? 1.0f - tail : tail;
}

extern "C" __global__ void triad(OUT(float) a, IN(float) b, IN(float) c, float s, int n) {
    int i = X;
    if (i < n) a[i] = b[i] + s * c[i];
}

extern "C" __global__ void stencil(OUT(float) out, IN(float) u, int n) {
    int c = X, r = Y, i = r * n + c;
    if (c >= n || r >= n) return;
    if (r == 0 || c == 0 || r == n - 1 || c == n - 1) out[i] = u[i];
    else out[i] = 0.25f * (u[i - n] + u[i + n] + u[i - 1] + u[i + 1]);
}

extern "C" __global__ void transpose(OUT(float) out, IN(float) a, int n) {
    __shared__ float tile[16][17];
    int c = threadIdx.x, r = threadIdx.y, gc = blockIdx.x, gr = blockIdx.y;
    tile[r][c] = a[(gr * 16 + r) * n + gc * 16 + c];
    __syncthreads();
    out[(gc * 16 + r) * n + gr * 16 + c] = tile[c][r];
}

extern "C" __global__ void reduce(OUT(float) sums, IN(float) x) {
    __shared__ float part[256];
    int l = threadIdx.x;
    part[l] = x[X];
#pragma unroll
    for (int step = 128; step > 0; step /= 2) {
        __syncthreads();
        if (l < step) part[l] += part[l + step];
    }
    if (l == 0) sums[blockIdx.x] = part[0];
}

extern "C" __global__ void scan(OUT(unsigned) out, IN(unsigned) x) {
    __shared__ unsigned part[256];
    int l = threadIdx.x;
    unsigned sum = x[X];
#pragma unroll
    for (int step = 1; step < 256; step *= 2) {
        part[l] = sum;
        __syncthreads();
        if (l >= step) sum += part[l - step];
        __syncthreads();
    }
    out[X] = sum;
}

extern "C" __global__ void histogram(unsigned *bins, IN(unsigned) x) {
    __shared__ unsigned counts[256];
    int l = threadIdx.x;
    counts[l] = 0;
    __syncthreads();
    for (int k = 0; k < 16; k++) atomicAdd(&counts[x[blockIdx.x * 4096 + k * 256 + l] & 255], 1u);
    __syncthreads();
    atomicAdd(&bins[l], counts[l]);
}

extern "C" __global__ void matmul(OUT(float) c, IN(float) a, IN(float) b, int n) {
    int j = X, i = Y;
    if (j >= n || i >= n) return;
    float sum = 0;
    for (int k = 0; k < n; k++) sum += a[i * n + k] * b[k * n + j];
    c[i * n + j] = sum;
}

extern "C" __global__ void matmul_tiled(OUT(float) c, IN(float) a, IN(float) b, int n) {
    __shared__ float ta[16][16], tb[16][16];
    int j = X, i = Y, s = threadIdx.x, r = threadIdx.y;
    float sum = 0;
    for (int t = 0; t < n / 16; t++) {
        ta[r][s] = a[i * n + t * 16 + s];
        tb[r][s] = b[(t * 16 + r) * n + j];
        __syncthreads();
        for (int k = 0; k < 16; k++) sum += ta[r][k] * tb[k][s];
        __syncthreads();
    }
    c[i * n + j] = sum;
}

extern "C" __global__ void mandelbrot(OUT(unsigned) out, float pitch, unsigned limit, int n) {
    int c = X, r = Y;
    if (c >= n || r >= n) return;
    float x0 = c * pitch - 2.0f, y0 = r * pitch - 1.5f, x = 0, y = 0;
    unsigned steps = 0;
    while (steps < limit && x * x + y * y <= 4.0f) {
        float next = x * x - y * y + x0;
        y = 2.0f * x * y + y0;
        x = next;
        steps++;
    }
    out[r * n + c] = steps;
}

extern "C" __global__ void nbody(OUT(float4) force, IN(float4) bodies, int n) {
    int i = X;
    if (i >= n) return;
    float4 p = bodies[i], f = {0, 0, 0, 0};
    for (int j = 0; j < n; j++) {
        float4 b = bodies[j];
        float dx = b.x - p.x, dy = b.y - p.y, dz = b.z - p.z;
        float d2 = dx * dx + dy * dy + dz * dz + 0.01f, w = b.w / (d2 * sqrtf(d2));
        f.x += dx * w, f.y += dy * w, f.z += dz * w;
    }
    force[i] = f;
}

extern "C" __global__ void black_scholes(OUT(float) call, IN(float) spot, IN(float) strike, IN(float) years, int n) {
    int i = X;
    if (i >= n) return;
    float rate = 0.02f, vol = 0.3f, s = spot[i], x = strike[i], t = years[i], spread = vol * sqrtf(t);
    float d1 = (logf(s / x) + (rate + 0.5f * vol * vol) * t) / spread;
    call[i] = s * normal_cdf(d1) - x * expf(-rate * t) * normal_cdf(d1 - spread);
}
