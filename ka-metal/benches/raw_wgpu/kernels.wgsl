struct Arguments {
    n: u32,
    scale: f32,
}

var<immediate> arguments: Arguments;
@group(0) @binding(0) var<storage, read_write> out: array<f32>;
@group(0) @binding(1) var<storage, read> x: array<f32>;
@group(0) @binding(2) var<storage, read> y: array<f32>;

var<workgroup> first: array<f32, 256>;
var<workgroup> second: array<f32, 256>;

@compute @workgroup_size(256)
fn triad(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x < arguments.n {
        out[id.x] = x[id.x] + arguments.scale * y[id.x];
    }
}

@compute @workgroup_size(256)
fn reduce(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) l: u32) {
    let i = group.x * 256u + l;
    first[l] = select(0.0, x[i], i < arguments.n);
    for (var step = 128u; step > 0u; step /= 2u) {
        workgroupBarrier();
        if l < step {
            first[l] += first[l + step];
        }
    }
    if l == 0u {
        out[group.x] = first[0];
    }
}

@compute @workgroup_size(16, 16)
fn matmul(@builtin(global_invocation_id) id: vec3<u32>) {
    let n = arguments.n;
    if id.x >= n || id.y >= n {
        return;
    }
    var sum = 0.0;
    for (var k = 0u; k < n; k++) {
        sum += x[id.y * n + k] * y[k * n + id.x];
    }
    out[id.y * n + id.x] = sum;
}

@compute @workgroup_size(16, 16)
fn matmul_tiled(@builtin(global_invocation_id) id: vec3<u32>, @builtin(local_invocation_id) l: vec3<u32>) {
    let n = arguments.n;
    var sum = 0.0;
    for (var t = 0u; t < n; t += 16u) {
        first[l.y * 16u + l.x] = x[id.y * n + t + l.x];
        second[l.y * 16u + l.x] = y[(t + l.y) * n + id.x];
        workgroupBarrier();
        for (var k = 0u; k < 16u; k++) {
            sum += first[l.y * 16u + k] * second[k * 16u + l.x];
        }
        workgroupBarrier();
    }
    out[id.y * n + id.x] = sum;
}
