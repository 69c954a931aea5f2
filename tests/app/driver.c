// A Vulkan driver that passes every call on to Mesa's software one, until a file in the working
// directory says otherwise. "lose-CALL" has that call report a lost device, and all the others after
// it, until a new device is opened. "block-CALL" holds the call for as long as the file is there.
#include <dlfcn.h>
#include <fcntl.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

enum { DEVICE_LOST = -4 };
// Every argument of these calls is a pointer or an integer, and none has more than six.
typedef uintptr_t Word;
typedef int (*Call)(Word, Word, Word, Word, Word, Word);
typedef void *(*Lookup)(void *, const char *);

static _Atomic int lost;
static Word device;
static Lookup device_lookup;

static int is_lost(const char *lose, const char *block) {
    while (access(block, F_OK) == 0) {
        close(creat("blocked", 0600));
        usleep(5000);
    }
    if (unlink(lose) == 0) {
        // A GPU that is reset has stopped, but Mesa's threads would go on using freed memory.
        ((Call)device_lookup((void *)device, "vkDeviceWaitIdle"))(device, 0, 0, 0, 0, 0);
        lost = 1;
    }
    return lost;
}

#define CALLS(X)                                                                          \
    X(vkAcquireNextImageKHR) X(vkQueueSubmit) X(vkQueuePresentKHR) X(vkCreateSwapchainKHR) \
    X(vkGetSemaphoreCounterValue) X(vkWaitSemaphores) X(vkCreateBuffer) X(vkCreateImage)   \
    X(vkCreateImageView) X(vkCreateGraphicsPipelines) X(vkDeviceWaitIdle) X(vkQueueWaitIdle)

#define DEFINE(name)                                                                      \
    static Call real_##name;                                                              \
    static int name(Word a, Word b, Word c, Word d, Word e, Word f) {                     \
        if (is_lost("lose-" #name, "block-" #name)) return DEVICE_LOST;                   \
        return real_##name(a, b, c, d, e, f);                                             \
    }
CALLS(DEFINE)

static Call real_vkCreateDevice;
static int vkCreateDevice(Word gpu, Word info, Word allocator, Word out, Word e, Word f) {
    if (unlink("lose-vkCreateDevice") == 0) return DEVICE_LOST;
    int result = real_vkCreateDevice(gpu, info, allocator, out, e, f);
    device = *(Word *)out;
    lost = 0;
    return result;
}

static void *wrap(const char *wanted, void *real) {
#define WRAP(name) \
    if (real && strcmp(wanted, #name) == 0) return real_##name = (Call)real, (void *)name;
    CALLS(WRAP) WRAP(vkCreateDevice)
    return real;
}

static void *device_call(void *handle, const char *name) {
    return wrap(name, device_lookup(handle, name));
}

static void *mesa(const char *name) {
    return dlsym(dlopen("libvulkan_lvp.so", RTLD_NOW), name);
}

int vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t *version) {
    return ((int (*)(uint32_t *))mesa(__func__))(version);
}

void *vk_icdGetInstanceProcAddr(void *instance, const char *name) {
    void *real = ((Lookup)mesa(__func__))(instance, name);
    if (!real || strcmp(name, "vkGetDeviceProcAddr") != 0) return wrap(name, real);
    device_lookup = (Lookup)real;
    return (void *)device_call;
}
