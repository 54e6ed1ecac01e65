// A stand-in for a GPU's OpenCL driver. It stands before the system's loader, and PoCL does the work.
// STAND_IN_VERSION is the version of OpenCL that it claims, and STAND_IN_FENCES what a 3.0 device's fences can do.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NEXT(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))
#define ANSWER(type, value) answer(&(type){value}, sizeof(type), to, size)
#define ANSWER_TEXT(text) answer(text, strlen(text) + 1, to, size)

enum { INVALID_VALUE = -30, INVALID_BUILD_OPTIONS = -43, INVALID_WORK_GROUP_SIZE = -54 };

static int answer(const void *value, size_t bytes, void *to, size_t *size) {
    if (to) memcpy(to, value, bytes);
    if (size) *size = bytes;
    return 0;
}

int clGetPlatformInfo(void *platform, unsigned name, size_t room, void *to, size_t *size) {
    if (name == 0x0902) return ANSWER_TEXT("stand-in"); // CL_PLATFORM_NAME
    return NEXT(clGetPlatformInfo)(platform, name, room, to, size);
}

int clGetDeviceInfo(void *device, unsigned name, size_t room, void *to, size_t *size) {
    const char *version = getenv("STAND_IN_VERSION"), *fences = getenv("STAND_IN_FENCES");
    char text[32];
    switch (name) {
    case 0x1000: return ANSWER(uint64_t, 4); // CL_DEVICE_TYPE is a GPU
    case 0x1004: return ANSWER(size_t, 256); // CL_DEVICE_MAX_WORK_GROUP_SIZE is, on AMD, the preferred size
    case 0x4031: return ANSWER(size_t, 1024); // CL_DEVICE_MAX_WORK_GROUP_SIZE_AMD
    case 0x1030: return ANSWER_TEXT("cl_amd_device_attribute_query"); // CL_DEVICE_EXTENSIONS
    case 0x102F: return sprintf(text, "OpenCL %s ", version), ANSWER_TEXT(text); // CL_DEVICE_VERSION
    case 0x103D: return ANSWER_TEXT(*version == '2' ? "OpenCL C 2.0 " : "OpenCL C 1.2 "); // CL_DEVICE_OPENCL_C_VERSION
    case 0x1064: return fences ? ANSWER(uint64_t, atoi(fences)) : INVALID_VALUE; // CL_DEVICE_ATOMIC_FENCE_CAPABILITIES
    default: return NEXT(clGetDeviceInfo)(device, name, room, to, size);
    }
}

// The host's caches never show stale data, so a fence that would reach only the group does not compile.
void *clCreateProgramWithSource(void *context, unsigned count, const char **texts, const size_t *lengths, int *status) {
    if (count != 1) abort();
    const char *first = "#undef mem_fence\n#define mem_fence(flags) this_fence_reaches_only_the_group\n";
    const char *both[] = {first, texts[0]};
    return NEXT(clCreateProgramWithSource)(context, 2, both, (size_t[]){0, lengths ? lengths[0] : 0}, status);
}

// It takes OpenCL C 1.2, and the language of its own version. PoCL 7 lacks 2.0, so PoCL is asked for 3.0 in its place.
int clBuildProgram(void *program, unsigned count, const void *devices, const char *options, void *notify, void *data) {
    char copy[strlen(options) + 1], *language = strstr(strcpy(copy, options), "-std=CL") + strlen("-std=CL");
    if (strncmp(language, "1.2", 3) && strncmp(language, getenv("STAND_IN_VERSION"), 3)) return INVALID_BUILD_OPTIONS;
    if (*language == '2') *language = '3';
    return NEXT(clBuildProgram)(program, count, devices, copy, notify, data);
}

// A kernel with "heavy" in its name needs so many registers that only 32 work-items fit in a group.
static size_t limit_of(void *kernel) {
    int clGetKernelInfo(void *, unsigned, size_t, void *, size_t *);
    int clGetKernelWorkGroupInfo(void *, void *, unsigned, size_t, void *, size_t *);
    char name[256];
    size_t stated[3];
    clGetKernelInfo(kernel, 0x1190, sizeof name, name, NULL); // CL_KERNEL_FUNCTION_NAME
    NEXT(clGetKernelWorkGroupInfo)(kernel, NULL, 0x11B1, sizeof stated, stated, NULL); // CL_KERNEL_COMPILE_WORK_GROUP_SIZE
    return strstr(name, "heavy") ? 32 : stated[0] ? stated[0] * stated[1] * stated[2] : 256;
}

int clGetKernelWorkGroupInfo(void *kernel, void *device, unsigned name, size_t room, void *to, size_t *size) {
    if (name == 0x11B0) return ANSWER(size_t, limit_of(kernel)); // CL_KERNEL_WORK_GROUP_SIZE
    return NEXT(clGetKernelWorkGroupInfo)(kernel, device, name, room, to, size);
}

int clEnqueueNDRangeKernel(void *queue, void *kernel, unsigned rank, const size_t *offset, const size_t *global,
                           const size_t *local, unsigned waits, const void *events, void *event) {
    if (local[0] * local[1] * local[2] > limit_of(kernel)) return INVALID_WORK_GROUP_SIZE;
    // Intel and NVIDIA keep 32 bits of an offset.
    size_t cut[3] = {0};
    for (unsigned axis = 0; offset && axis < rank; axis++) cut[axis] = (uint32_t)offset[axis];
    // Of a command that would take seconds, only the first group runs.
    const size_t *items = global[0] * global[1] * global[2] > 1 << 30 ? local : global;
    return NEXT(clEnqueueNDRangeKernel)(queue, kernel, rank, cut, items, local, waits, events, event);
}
