#define __HIP_PLATFORM_AMD__
#include <hip/hip_runtime_api.h>
#include "fault.h"

/* hiprtc is not here: the tests put the real one beside this library. */

const char *hipGetErrorName(hipError_t code) {
    switch (code) {
    case hipErrorOutOfMemory: return "hipErrorOutOfMemory";
    case hipErrorNoBinaryForGpu: return "hipErrorNoBinaryForGpu";
    default: return "hipErrorUnknown";
    }
}
static const char *target(void) { return getenv("GFX") ? getenv("GFX") : "gfx1030"; }

hipError_t hipGetDeviceCount(int *count) { ENTER; *count = 1; return 0; }
hipError_t hipDeviceGetName(char *name, int size, hipDevice_t device) { ENTER; snprintf(name, size, "Test GPU"); return 0; }
hipError_t hipDeviceGetPCIBusId(char *id, int size, int device) { ENTER; snprintf(id, size, "0000:c1:00.0"); return 0; }
hipError_t hipGetDeviceProperties(hipDeviceProp_t *properties, int device) {
    ENTER;
    memset(properties, 1, sizeof *properties);
    strcpy(properties->name, "not gfx900");
    strcpy(properties->gcnArchName, target());
    return 0;
}
hipError_t hipSetDevice(int device) { ENTER; assert(device == 0); return 0; }
hipError_t hipMemGetInfo(size_t *free, size_t *total) { ENTER; *free = free_memory(), *total = TOTAL_MEMORY; return 0; }
hipError_t hipMalloc(void **memory, size_t size) { ENTER; assert(size < 1 << 20); *memory = malloc(size); return 0; }
hipError_t hipModuleLoadData(hipModule_t *module, const void *image) {
    ENTER;
    assert(!memcmp(image, "\177ELF", 4) || !memcmp(image, "__CLANG_OFFLOAD", 15));
    *module = MODULE;
    return 0;
}
hipError_t hipModuleGetFunction(hipFunction_t *function, hipModule_t module, const char *name) {
    ENTER;
    assert(module == MODULE && !strcmp(name, "mix_values"));
    *function = KERNEL;
    return 0;
}
hipError_t hipMemcpyHtoD(hipDeviceptr_t to, void *from, size_t size) { ENTER; memcpy(to, from, size); return 0; }
hipError_t hipMemcpyDtoH(void *to, hipDeviceptr_t from, size_t size) { ENTER; memcpy(to, from, size); return 0; }
hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by,
                                 unsigned bz, unsigned shared, hipStream_t stream, void **parameters, void **extra) {
    ENTER;
    assert(function == KERNEL && gy * gz * by * bz == 1 && !shared && !stream && !extra);
    mix_values(*(uint32_t **)parameters[0], gx * bx);
    return 0;
}
hipError_t hipDeviceSynchronize(void) { ENTER; return 0; }
