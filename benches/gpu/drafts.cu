// ../drafts/kernels.rs as a CUDA programmer writes it, after the opening of baseline.cu.

static __device__ void collide(float *f, float omega) {
    const int cx[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1}, cy[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
    float rho = 0, ux = 0, uy = 0;
#pragma unroll
    for (int q = 0; q < 9; q++) rho += f[q], ux += cx[q] * f[q], uy += cy[q] * f[q];
    ux /= rho, uy /= rho;
#pragma unroll
    for (int q = 0; q < 9; q++) {
        float cu = 3.0f * (cx[q] * ux + cy[q] * uy), weight = q == 0 ? 4.0f / 9 : q < 5 ? 1.0f / 9 : 1.0f / 36;
        f[q] += omega * (weight * rho * (1.0f + cu + 0.5f * cu * cu - 1.5f * (ux * ux + uy * uy)) - f[q]);
    }
}

// The cell from which direction `q` streams, on a torus.
static __device__ int upstream(int q, int y, int x, int n) {
    const int cx[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1}, cy[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
    int row = cy[q] < 0 ? (y + 1 == n ? 0 : y + 1) : cy[q] > 0 ? (y == 0 ? n - 1 : y - 1) : y;
    int column = cx[q] < 0 ? (x + 1 == n ? 0 : x + 1) : cx[q] > 0 ? (x == 0 ? n - 1 : x - 1) : x;
    return row * n + column;
}

struct Node {
    float low[3], high[3];
    unsigned first, count;
};

extern "C" __global__ void lbm_soa(OUT(float) to, IN(float) from, float omega, int n) {
    int x = X, y = Y;
    if (x >= n || y >= n) return;
    float f[9];
#pragma unroll
    for (int q = 0; q < 9; q++) f[q] = from[q * n * n + upstream(q, y, x, n)];
    collide(f, omega);
#pragma unroll
    for (int q = 0; q < 9; q++) to[(q * n + y) * n + x] = f[q];
}

extern "C" __global__ void lbm_aos(OUT(float) to, IN(float) from, float omega, int n) {
    int x = X, y = Y;
    if (x >= n || y >= n) return;
    float f[9];
#pragma unroll
    for (int q = 0; q < 9; q++) f[q] = from[9 * upstream(q, y, x, n) + q];
    collide(f, omega);
#pragma unroll
    for (int q = 0; q < 9; q++) to[9 * (y * n + x) + q] = f[q];
}

extern "C" __global__ void warp(OUT(float) out, IN(float) image, float m0, float m1, float m2, float m3, float m4, float m5, int n) {
    int x = X, y = Y;
    if (x >= n || y >= n) return;
    float u = m0 * x + m1 * y + m2, v = m3 * x + m4 * y + m5, result = 0;
    if (u >= 0 && v >= 0 && u < n - 1 && v < n - 1) {
        int i = v, j = u, at = i * n + j;
        float fv = v - i, fu = u - j;
        float top = image[at] * (1 - fu) + image[at + 1] * fu;
        float bottom = image[at + n] * (1 - fu) + image[at + n + 1] * fu;
        result = top * (1 - fv) + bottom * fv;
    }
    out[y * n + x] = result;
}

extern "C" __global__ void conv2d(OUT(float) out, IN(float) image, IN(float) taps, int k, int n) {
    int x = X, y = Y;
    if (x >= n || y >= n) return;
    float sum = 0;
    for (int dy = 0; dy < k; dy++)
        for (int dx = 0; dx < k; dx++) sum += taps[dy * k + dx] * image[(y + dy) * (n + k - 1) + x + dx];
    out[y * n + x] = sum;
}

extern "C" __global__ void life(OUT(unsigned char) next, IN(unsigned char) now, int n) {
    int x = X, y = Y;
    if (x >= n || y >= n) return;
    int up = (y + n - 1) % n * n, row = y * n, down = (y + 1) % n * n, left = (x + n - 1) % n, right = (x + 1) % n;
    int around = now[up + left] + now[up + x] + now[up + right] + now[row + left] + now[row + right] + now[down + left]
        + now[down + x] + now[down + right];
    next[row + x] = around == 3 || (around == 2 && now[row + x] == 1);
}

extern "C" __global__ void softmax(OUT(float) out, IN(float) x, int width, int n) {
    int row = X;
    if (row >= n) return;
    out += row * width, x += row * width;
    float most = -3.40282347e38f, sum = 0;
    for (int j = 0; j < width; j++) most = fmaxf(most, x[j]);
    for (int j = 0; j < width; j++) sum += out[j] = expf(x[j] - most);
    for (int j = 0; j < width; j++) out[j] /= sum;
}

extern "C" __global__ void kmeans(OUT(unsigned) label, IN(float) points, IN(float) centres, int dims, int count, int n) {
    int i = X, best = 0;
    if (i >= n) return;
    float least = 3.40282347e38f;
    for (int k = 0; k < count; k++) {
        float distance = 0;
        for (int d = 0; d < dims; d++) {
            float gap = points[i * dims + d] - centres[k * dims + d];
            distance += gap * gap;
        }
        if (distance < least) best = k, least = distance;
    }
    label[i] = best;
}

extern "C" __global__ void bvh(OUT(float) out, IN(Node) nodes, IN(float4) spheres, int n) {
    int x = X, y = Y;
    if (x >= n || y >= n) return;
    float dx = ((x + 0.5f) / n - 0.5f) * 0.8f, dy = ((y + 0.5f) / n - 0.5f) * 0.8f;
    float length = sqrtf(dx * dx + dy * dy + 1), best = 100;
    float origin[3] = {0.5f, 0.5f, -1}, direction[3] = {dx / length, dy / length, 1 / length};
    float inverse[3] = {1 / direction[0], 1 / direction[1], 1 / direction[2]};
    unsigned stack[32];
    stack[0] = 0;
    for (int depth = 1; depth > 0;) {
        Node node = nodes[stack[--depth]];
        float enter = 0, leave = best;
        for (int axis = 0; axis < 3; axis++) {
            float a = (node.low[axis] - origin[axis]) * inverse[axis], b = (node.high[axis] - origin[axis]) * inverse[axis];
            enter = fmaxf(enter, fminf(a, b)), leave = fminf(leave, fmaxf(a, b));
        }
        if (enter > leave) continue;
        if (node.count == 0) stack[depth++] = node.first + 1, stack[depth++] = node.first;
        for (unsigned s = node.first; s < node.first + node.count; s++) {
            float4 c = spheres[s];
            float ox = c.x - origin[0], oy = c.y - origin[1], oz = c.z - origin[2];
            float along = ox * direction[0] + oy * direction[1] + oz * direction[2];
            float inside = along * along - (ox * ox + oy * oy + oz * oz) + c.w * c.w;
            if (inside > 0) best = fminf(best, along - sqrtf(inside));
        }
    }
    out[y * n + x] = best;
}

extern "C" __global__ void sparse(OUT(float) y, IN(int) starts, IN(int) columns, IN(float) values, IN(float) x, int n) {
    int row = X;
    if (row >= n) return;
    float sum = 0;
    for (int k = starts[row], end = starts[row + 1]; k < end; k++) sum += values[k] * x[columns[k]];
    y[row] = sum;
}

extern "C" __global__ void pic_scatter(float *grid, IN(float2) particles, int side, int n) {
    int p = X;
    if (p >= n) return;
    float x = particles[p].x * (side - 1), y = particles[p].y * (side - 1);
    int i = y, j = x, at = i * side + j;
    float fy = y - i, fx = x - j;
    atomicAdd(&grid[at], (1 - fy) * (1 - fx));
    atomicAdd(&grid[at + 1], (1 - fy) * fx);
    atomicAdd(&grid[at + side], fy * (1 - fx));
    atomicAdd(&grid[at + side + 1], fy * fx);
}

extern "C" __global__ void fft_pass(OUT(float2) to, IN(float2) from, IN(float2) twiddles, int half, int n) {
    int i = X;
    if (i >= n) return;
    int block = i / half, k = i % half;
    float2 a = from[i], b = from[i + n], w = twiddles[k], t = {b.x * w.x - b.y * w.y, b.x * w.y + b.y * w.x};
    to[2 * block * half + k] = {a.x + t.x, a.y + t.y};
    to[2 * block * half + k + half] = {a.x - t.x, a.y - t.y};
}

extern "C" __global__ void prolong(OUT(float) f, IN(float) c, int n) {
    int j = X, i = Y;
    if (j < n && i < n) f[i * n + j] += c[i / 2 * (n / 2) + j / 2];
}

extern "C" __global__ void times_transpose(OUT(float) c, IN(float) a, IN(float) b, int n) {
    int j = X, i = Y;
    if (j >= n || i >= n) return;
    float sum = 0;
    for (int k = 0; k < n; k++) sum += a[i * n + k] * b[j * n + k];
    c[i * n + j] = sum;
}

extern "C" __global__ void bias(OUT(float) y, IN(float) x, IN(float) table, int layer, int n) {
    int j = X, i = Y;
    if (j < n && i < n) y[i * n + j] = x[i * n + j] + table[layer * n + i];
}
