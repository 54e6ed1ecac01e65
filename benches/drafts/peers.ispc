// Seven of the drafts as an ISPC programmer would write them. None checks its bounds.
//
// Each does the rows from `lo` to `hi`, and has the parameters that `ispc.rs` passes: an output, two inputs and two sizes.

#define ROWS uniform int lo, uniform int hi

static const uniform int CX[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1};
static const uniform int CY[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
static const uniform float WEIGHT[9] = {4.f / 9, 1.f / 9, 1.f / 9, 1.f / 9, 1.f / 9, 1.f / 36, 1.f / 36, 1.f / 36, 1.f / 36};

// Written out, so that the tables are sure to fold into constants.
#define EACH_DIRECTION(F) F(0) F(1) F(2) F(3) F(4) F(5) F(6) F(7) F(8)

static inline void collide(float f[9], uniform float omega) {
    float rho = 0, ux = 0, uy = 0;
#define SUM(q) rho += f[q]; ux += CX[q] * f[q]; uy += CY[q] * f[q];
    EACH_DIRECTION(SUM)
    ux /= rho;
    uy /= rho;
#define RELAX(q) { \
        float cu = 3 * (CX[q] * ux + CY[q] * uy); \
        f[q] += omega * (WEIGHT[q] * rho * (1 + cu + 0.5f * cu * cu - 1.5f * (ux * ux + uy * uy)) - f[q]); \
    }
    EACH_DIRECTION(RELAX)
}

// The edges are peeled off, since an index that wraps would be a gather.
export void lbm_soa(ROWS, uniform float to[], const uniform float from[], const uniform float rate[],
                    uniform int ny, uniform int nx) {
    const uniform float omega = rate[0];
    for (uniform int y = lo; y < hi; y++) {
        uniform int ys[3] = {y + 1 == ny ? 0 : y + 1, y, y == 0 ? ny - 1 : y - 1};
#define STORE(q) to[(q * ny + y) * nx + x] = f[q];
        foreach (x = 1 ... nx - 1) {
            float f[9];
#define LOAD(q) f[q] = from[(q * ny + ys[CY[q] + 1]) * nx + x - CX[q]];
            EACH_DIRECTION(LOAD)
            collide(f, omega);
            EACH_DIRECTION(STORE)
        }
        foreach (edge = 0 ... 2) {
            float f[9];
            int x = edge * (nx - 1);
            int xs[3] = {x + 1 == nx ? 0 : x + 1, x, x == 0 ? nx - 1 : x - 1};
#define LOAD_AT_EDGE(q) f[q] = from[(q * ny + ys[CY[q] + 1]) * nx + xs[CX[q] + 1]];
            EACH_DIRECTION(LOAD_AT_EDGE)
            collide(f, omega);
            EACH_DIRECTION(STORE)
        }
    }
}

// So are these, and the arithmetic is kept to bytes.
export void life(ROWS, uniform int8 next[], const uniform int8 now[], const void *uniform unused,
                 uniform int h, uniform int w) {
    for (uniform int y = lo; y < hi; y++) {
        const uniform int8 *uniform a = now + (y + h - 1) % h * w;
        const uniform int8 *uniform b = now + y * w;
        const uniform int8 *uniform c = now + (y + 1) % h * w;
        foreach (x = 1 ... w - 1) {
            int8 n = a[x - 1] + a[x] + a[x + 1] + b[x - 1] + b[x + 1] + c[x - 1] + c[x] + c[x + 1];
            next[y * w + x] = (int8)((n == (int8)3) | ((n == (int8)2) & (b[x] == (int8)1)));
        }
        for (uniform int x = 0; x < w; x += w - 1) {
            uniform int l = (x + w - 1) % w, r = (x + 1) % w;
            uniform int n = a[l] + a[x] + a[r] + b[l] + b[r] + c[l] + c[x] + c[r];
            next[y * w + x] = n == 3 || (n == 2 && b[x] == 1) ? 1 : 0;
        }
    }
}

export void warp(ROWS, uniform float out[], const uniform float image[], const uniform float m[],
                 uniform int h, uniform int w) {
    for (uniform int y = lo; y < hi; y++) {
        foreach (x = 0 ... w) {
            float u = m[0] * x + m[1] * y + m[2], v = m[3] * x + m[4] * y + m[5], value = 0;
            if (u >= 0 && v >= 0 && u < w - 1 && v < h - 1) {
                int i = (int)v, j = (int)u;
                int at = i * w + j;
                float fv = v - i, fu = u - j;
                float top = image[at] * (1 - fu) + image[at + 1] * fu;
                float bottom = image[at + w] * (1 - fu) + image[at + w + 1] * fu;
                value = top * (1 - fv) + bottom * fv;
            }
            out[y * w + x] = value;
        }
    }
}

export void conv2d(ROWS, uniform float out[], const uniform float image[], const uniform float taps[],
                   uniform int w, uniform int k) {
    for (uniform int y = lo; y < hi; y++) {
        foreach (x = 0 ... w) {
            float sum = 0;
            for (uniform int dy = 0; dy < k; dy++)
                for (uniform int dx = 0; dx < k; dx++) sum += taps[dy * k + dx] * image[(y + dy) * (w + k - 1) + dx + x];
            out[y * w + x] = sum;
        }
    }
}

// The lanes run along the row, so the sum is added up in another order than the draft's.
export void softmax(ROWS, uniform float out[], const uniform float x[], const void *uniform unused,
                    uniform int rows, uniform int n) {
    for (uniform int r = lo; r < hi; r++) {
        float most = -1e38f, sum = 0;
        foreach (k = 0 ... n) most = max(most, x[r * n + k]);
        uniform float top = reduce_max(most);
        foreach (k = 0 ... n) {
            float e = exp(x[r * n + k] - top);
            out[r * n + k] = e;
            sum += e;
        }
        uniform float total = reduce_add(sum);
        foreach (k = 0 ... n) out[r * n + k] /= total;
    }
}

// A point is gathered once, and not for each centre.
export void kmeans(ROWS, uniform int label[], const uniform float points[], const uniform float centres[],
                   uniform int dims, uniform int count) {
    foreach (i = lo ... hi) {
        float p[64], least = 1e38f;
        int best = 0;
        for (uniform int d = 0; d < dims; d++) p[d] = points[i * dims + d];
        for (uniform int k = 0; k < count; k++) {
            float distance = 0;
            for (uniform int d = 0; d < dims; d++) {
                float t = p[d] - centres[k * dims + d];
                distance += t * t;
            }
            if (distance < least) {
                least = distance;
                best = k;
            }
        }
        label[i] = best;
    }
}

struct Node {
    float low[3], high[3];
    int first, count;
};

// In `bvh` each ray has a stack of its own, and in `bvh_packet` the rays of a gang share one.
#define TRACE(NAME, KIND, MISSES) \
export void NAME(ROWS, uniform float out[], const uniform Node nodes[], const uniform float spheres[], \
                uniform int h, uniform int w) { \
    const uniform float origin[3] = {0.5f, 0.5f, -1}; \
    for (uniform int y = lo; y < hi; y++) { \
        foreach (x = 0 ... w) { \
            float dx = ((x + 0.5f) / w - 0.5f) * 0.8f, dy = ((y + 0.5f) / h - 0.5f) * 0.8f; \
            float length = sqrt(dx * dx + dy * dy + 1); \
            float direction[3] = {dx / length, dy / length, 1 / length}; \
            float inverse[3] = {1 / direction[0], 1 / direction[1], 1 / direction[2]}, best = 100; \
            KIND int stack[32], depth = 1; \
            stack[0] = 0; \
            while (depth > 0) { \
                KIND Node node = nodes[stack[--depth]]; \
                float enter = 0, leave = best; \
                for (uniform int k = 0; k < 3; k++) { \
                    float a = (node.low[k] - origin[k]) * inverse[k], b = (node.high[k] - origin[k]) * inverse[k]; \
                    enter = max(enter, min(a, b)); \
                    leave = min(leave, max(a, b)); \
                } \
                if (MISSES(enter > leave)) continue; \
                if (node.count == 0) { \
                    stack[depth] = node.first + 1; \
                    stack[depth + 1] = node.first; \
                    depth += 2; \
                } \
                for (KIND int s = node.first; s < node.first + node.count; s++) { \
                    KIND float ox = spheres[4 * s] - origin[0], oy = spheres[4 * s + 1] - origin[1]; \
                    KIND float oz = spheres[4 * s + 2] - origin[2], radius = spheres[4 * s + 3]; \
                    float along = ox * direction[0] + oy * direction[1] + oz * direction[2]; \
                    float inside = along * along - (ox * ox + oy * oy + oz * oz) + radius * radius; \
                    if (inside > 0) best = min(best, along - sqrt(inside)); \
                } \
            } \
            out[y * w + x] = best; \
        } \
    } \
}

TRACE(bvh, varying, )
TRACE(bvh_packet, uniform, all)
