
// The baseline for more_kernels.rs. It is compiled after plain.cl, and uses its macros.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

kernel void stencil_3d(OUT(float) out, IN(float) u, uint n) {
    size_t c = get_global_id(0), r = get_global_id(1), p = get_global_id(2), i = (p * n + r) * n + c, plane = n * n;
    float value = u[i];
    if (p > 0 && r > 0 && c > 0 && p < get_global_size(2) - 1 && r < n - 1 && c < n - 1)
        value = 0.4f * value + 0.1f * (u[i - plane] + u[i + plane] + u[i - n] + u[i + n] + u[i - 1] + u[i + 1]);
    out[i] = value;
}

typedef struct { float x, y, vx, vy; } Particle;

kernel void particles(OUT(Particle) next, IN(Particle) now, float dt) {
    Particle p = now[get_global_id(0)];
    float d2 = p.x * p.x + p.y * p.y + 0.01f, pull = dt / (d2 * sqrt(d2));
    p.vx -= p.x * pull, p.vy -= p.y * pull;
    p.x += p.vx * dt, p.y += p.vy * dt;
    if (p.y < 1.0f) p.vy = -p.vy;
    next[get_global_id(0)] = p;
}

kernel void gather(OUT(float) out, IN(float) x, IN(uint) at) {
    out[get_global_id(0)] = x[at[get_global_id(0)]];
}

kernel void sparse_rows(OUT(float) y, IN(uint) starts, IN(uint) columns, IN(float) values, IN(float) x) {
    size_t row = get_global_id(0);
    float sum = 0;
    for (size_t k = starts[row]; k < starts[row + 1]; k++) sum += values[k] * x[columns[k]];
    y[row] = sum;
}

kernel void blur_bytes(OUT(uchar) out, IN(uchar) image, uint n) {
    int c = get_global_id(0), r = get_global_id(1), last = n - 1, left = max(c - 1, 0), right = min(c + 1, last);
#define ROW(r) (image[(r) * n + left] + 2 * image[(r) * n + c] + image[(r) * n + right])
    out[r * n + c] = (ROW(max(r - 1, 0)) + 2 * ROW(r) + ROW(min(r + 1, last)) + 8) / 16;
}

kernel void hash(OUT(uint) out, IN(uint) keys, uint rounds) {
    uint h = keys[get_global_id(0)];
    for (uint round = 0; round < rounds; round++) {
        h = (h ^ h >> 16) * 0x7feb352du;
        h = (h ^ h >> 15) * 0x846ca68bu + round;
    }
    out[get_global_id(0)] = h;
}

kernel void haversine(OUT(double) out, IN(double) latitudes, IN(double) longitudes) {
    size_t i = get_global_id(0);
    double north = sin(0.5 * (latitudes[i] - 0.25)), east = sin(0.5 * (longitudes[i] + 0.75));
    out[i] = 2.0 * asin(sqrt(north * north + 0.968912 * cos(latitudes[i]) * east * east));
}

kernel void bitonic(OUT(uint) out, IN(uint) keys) {
    local uint part[256];
    size_t l = get_local_id(0);
    uint mine = keys[get_global_id(0)];
    for (size_t run = 2; run <= 256; run *= 2)
        for (size_t step = run / 2; step > 0; step /= 2) {
            part[l] = mine;
            barrier(CLK_LOCAL_MEM_FENCE);
            uint other = part[l ^ step];
            mine = ((l & run) == 0) == ((l & step) == 0) ? min(mine, other) : max(mine, other);
            barrier(CLK_LOCAL_MEM_FENCE);
        }
    out[get_global_id(0)] = mine;
}
