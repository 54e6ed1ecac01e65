// A stand-in for a GPU's driver that kills work without a word, as Metal does under wgpu, and whose dispatches can be slow.
// It stands before the Vulkan loader at the path STAND_IN_LOADER. One thread at a time records commands.
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// The test sets and reads these.
_Atomic int buffers_before_kill = -1, dispatch_microseconds, most_dispatches;

static void *current;
static int is_killed, dispatches;

// Whether a command of this command buffer is to run.
static int runs(void *buffer) {
    if (buffer != current) {
        current = buffer;
        is_killed = buffers_before_kill >= 0 && buffers_before_kill-- == 0;
    }
    return !is_killed;
}

#define WRAP(result, name, ...) static result (*next_##name)(__VA_ARGS__); static result name(__VA_ARGS__)

WRAP(void, vkCmdDispatch, void *buffer, uint32_t x, uint32_t y, uint32_t z) {
    dispatches++;
    if (runs(buffer)) next_vkCmdDispatch(buffer, x, y, z);
}

WRAP(void, vkCmdCopyBuffer, void *buffer, uint64_t from, uint64_t to, uint32_t count, const void *regions) {
    if (runs(buffer)) next_vkCmdCopyBuffer(buffer, from, to, count, regions);
}

WRAP(void, vkCmdFillBuffer, void *buffer, uint64_t to, uint64_t offset, uint64_t size, uint32_t word) {
    if (runs(buffer)) next_vkCmdFillBuffer(buffer, to, offset, size, word);
}

WRAP(int, vkQueueSubmit, void *queue, uint32_t count, const void *submissions, uint64_t fence) {
    if (dispatches > most_dispatches) most_dispatches = dispatches;
    usleep(dispatches * dispatch_microseconds);
    dispatches = 0, current = NULL;
    return next_vkQueueSubmit(queue, count, submissions, fence);
}

#define HAND_OUT(function) if (strcmp(name, #function) == 0) return next_##function = found, function

WRAP(void *, vkGetDeviceProcAddr, void *device, const char *name) {
    void *found = next_vkGetDeviceProcAddr(device, name);
    HAND_OUT(vkCmdDispatch);
    HAND_OUT(vkCmdCopyBuffer);
    HAND_OUT(vkCmdFillBuffer);
    HAND_OUT(vkQueueSubmit);
    return found;
}

void *vkGetInstanceProcAddr(void *instance, const char *name) {
    void *(*next)(void *, const char *) = dlsym(dlopen(getenv("STAND_IN_LOADER"), RTLD_NOW), "vkGetInstanceProcAddr");
    void *found = next(instance, name);
    HAND_OUT(vkGetDeviceProcAddr);
    return found;
}
