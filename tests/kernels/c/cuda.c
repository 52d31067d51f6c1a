#include <cuda.h>
#include "fault.h"

/* Each device has a context, and memory remembers its own. PEER_ACCESS=0 denies peer access, and
 * FAULT="peer:wrong" or "peer:hang" breaks only what crosses from one device to another. */
static CUcontext current, peer;
static CUcontext *owner_of(CUdeviceptr memory) { return (CUcontext *)memory - 1; }
static void cross(CUdeviceptr memory) {
    const char *fault = fault_in("peer");
    while (fault && !strcmp(fault, "hang")) pause();
    if (fault) *(uint32_t *)memory ^= 1;
}

/* With USED_FILE, large allocations are allowed, and that file counts the MiB of all processes. */
static size_t used_mib(size_t more) {
    size_t used = 0;
    FILE *file = getenv("USED_FILE") ? fopen(getenv("USED_FILE"), "r+") : NULL;
    if (!file) return 0;
    assert(fscanf(file, "%zu", &used) == 1);
    if (more) rewind(file), fprintf(file, "%zu", used + more);
    fclose(file);
    return used;
}

CUresult cuInit(unsigned flags) {
    ENTER;
    assert(flags == 0);
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    if (visible && (!*visible || *visible == '-')) return CUDA_ERROR_NO_DEVICE;
    puts("drivers print, too");
    fflush(stdout);
    return 0;
}
CUresult cuGetErrorName(CUresult code, const char **name) {
    if (code == CUDA_ERROR_ECC_UNCORRECTABLE) *name = "CUDA_ERROR_ECC_UNCORRECTABLE";
    else if (code == CUDA_ERROR_NO_BINARY_FOR_GPU) *name = "CUDA_ERROR_NO_BINARY_FOR_GPU";
    else return CUDA_ERROR_INVALID_VALUE;
    return 0;
}
CUresult cuDeviceGetCount(int *count) { ENTER; *count = getenv("GPUS") ? atoi(getenv("GPUS")) : 1; return 0; }
CUresult cuDeviceGet(CUdevice *device, int index) { ENTER; *device = index; return 0; }
CUresult cuDeviceGetName(char *name, int size, CUdevice device) { ENTER; snprintf(name, size, "Test GPU"); return 0; }
CUresult cuDeviceGetPCIBusId(char *id, int size, CUdevice device) { ENTER; snprintf(id, size, "0000:%02X:00.0", 0xC1 + device); return 0; }
CUresult cuDeviceGetUuid(CUuuid *uuid, CUdevice device) { ENTER; memset(uuid, 0xab + device, sizeof *uuid); return 0; }
CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
    if (attribute == CU_DEVICE_ATTRIBUTE_INTEGRATED) return *value = 0;
    assert(attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_MODE);
    *value = getenv("COMPUTE_MODE") ? atoi(getenv("COMPUTE_MODE")) : CU_COMPUTEMODE_DEFAULT;
    return 0;
}
CUresult cuDeviceComputeCapability(int *major, int *minor, CUdevice device) { ENTER; *major = 8, *minor = 9; return 0; }
CUresult cuMemGetInfo(size_t *free, size_t *total) { ENTER; assert(current); *free = free_memory() - (used_mib(0) << 20), *total = TOTAL_MEMORY; return 0; }
CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
    ENTER;
    if (used_mib(0) << 20 >= TOTAL_MEMORY) return CUDA_ERROR_OUT_OF_MEMORY;
    *context = HANDLE(16 + device);
    return 0;
}
CUresult cuCtxSetCurrent(CUcontext context) { ENTER; current = context; return 0; }
CUresult cuMemAlloc(CUdeviceptr *memory, size_t size) {
    ENTER;
    assert((void *)current >= HANDLE(16) && (size < 1 << 20 || getenv("USED_FILE")));
    if (size >= 1 << 20) {
        if ((used_mib(0) << 20) + size > TOTAL_MEMORY) return CUDA_ERROR_OUT_OF_MEMORY;
        used_mib(size >> 20);
        size = 0;
    }
    *memory = (CUdeviceptr)malloc(size + sizeof current) + sizeof current;
    *owner_of(*memory) = current;
    return 0;
}
CUresult cuModuleLoadData(CUmodule *module, const void *image) {
    ENTER;
    /* The low byte of a cubin's ELF flags is its architecture. */
    if (!memcmp(image, "\177ELF", 4)) return ((const uint8_t *)image)[48] / 10 == 8 ? 0 : CUDA_ERROR_NO_BINARY_FOR_GPU;
    assert(strstr(image, ".entry mix_values"));
    *module = MODULE;
    return 0;
}
CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
    ENTER;
    assert(module == MODULE && !strcmp(name, "mix_values"));
    *function = KERNEL;
    return 0;
}
CUresult cuMemcpyHtoD(CUdeviceptr to, const void *from, size_t size) { ENTER; memcpy((void *)to, from, size); return 0; }
CUresult cuMemcpyDtoH(void *to, CUdeviceptr from, size_t size) { ENTER; memcpy(to, (void *)from, size); return 0; }
CUresult cuLaunchKernel(CUfunction function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by,
                        unsigned bz, unsigned shared, CUstream stream, void **parameters, void **extra) {
    ENTER;
    assert(function == KERNEL && gy * gz * by * bz == 1 && !shared && !stream && !extra);
    CUdeviceptr memory = *(CUdeviceptr *)parameters[0];
    if (*owner_of(memory) != current && *owner_of(memory) != peer) return CUDA_ERROR_ILLEGAL_ADDRESS;
    mix_values((uint32_t *)memory, gx * bx);
    if (*owner_of(memory) != current) cross(memory);
    return 0;
}
CUresult cuCtxSynchronize(void) { ENTER; return 0; }
CUresult cuDeviceCanAccessPeer(int *can, CUdevice device, CUdevice other) {
    ENTER;
    assert(device != other);
    *can = getenv("PEER_ACCESS") ? atoi(getenv("PEER_ACCESS")) : 1;
    return 0;
}
CUresult cuCtxEnablePeerAccess(CUcontext other, unsigned flags) { ENTER; assert(other != current && !flags); peer = other; return 0; }
CUresult cuCtxDisablePeerAccess(CUcontext other) { ENTER; assert(other == peer); peer = NULL; return 0; }
CUresult cuMemcpyPeer(CUdeviceptr to, CUcontext to_context, CUdeviceptr from, CUcontext from_context, size_t size) {
    ENTER;
    assert(*owner_of(to) == to_context && *owner_of(from) == from_context);
    memcpy((void *)to, (void *)from, size);
    cross(to);
    return 0;
}
