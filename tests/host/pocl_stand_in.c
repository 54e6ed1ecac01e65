// A stand-in for a PoCL whose binaries hold no shared library, or whose compiler crashes.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char object;

static int answer(const void *bytes, size_t len, void *to, size_t *needed) {
    if (to) memcpy(to, bytes, len);
    if (needed) *needed = len;
    return 0;
}

int clGetPlatformIDs(unsigned room, void **platforms, unsigned *count) {
    *platforms = &object, *count = 1;
    return 0;
}

int clGetPlatformInfo(void *platform, unsigned name, size_t room, void *to, size_t *needed) {
    static const char text[] = "Portable Computing Language";
    return answer(text, sizeof text, to, needed);
}

int clGetDeviceIDs(void *platform, unsigned long type, unsigned room, void **devices, unsigned *count) {
    const unsigned long cpu = 2;
    if (type == cpu) *devices = &object;
    return type == cpu ? 0 : -1;
}

int clGetDeviceInfo(void *device, unsigned name, size_t room, void *to, size_t *needed) {
    const unsigned size = 1 << 30;
    return answer(&size, sizeof size, to, needed);
}

void *clCreateContext(void) { return &object; }
void *clCreateProgramWithSource(void) { return &object; }
int clGetProgramBuildInfo(void) { return 0; }
int clReleaseProgram(void) { return 0; }

int clBuildProgram(void) {
#ifdef CRASHES
    fputs("the stand-in's last words", stderr);
    abort();
#endif
    return 0;
}

int clGetProgramInfo(void *program, unsigned name, size_t room, void *to, size_t *needed) {
    static const char binary[] = "poclbin, with bitcode alone";
    const size_t sizes = 0x1165, len = sizeof binary;
    return name == sizes ? answer(&len, sizeof len, to, needed) : answer(binary, len, *(void **)to, needed);
}
