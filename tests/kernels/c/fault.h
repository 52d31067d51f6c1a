/* Shared by the test runtimes: one device, whose "kernel" runs on the host.
 * FAULT="function:100", "function:crash" or "function:hang" breaks a call, and
 * FAULT="kernel:wrong" or "kernel:idle" the result. FREE_MIB says how much memory is free.
 * A bad argument aborts. */
#include <assert.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *fault_in(const char *function) {
    const char *fault = getenv("FAULT");
    size_t length = strlen(function);
    return fault && !strncmp(fault, function, length) && fault[length] == ':' ? fault + length + 1 : NULL;
}

static long injected(const char *function) {
    const char *fault = fault_in(function);
    if (!fault) return 0;
    if (!strcmp(fault, "crash")) raise(SIGSEGV);
    while (!strcmp(fault, "hang")) pause();
    return strtol(fault, NULL, 0);
}

#define ENTER do { long code = injected(__func__); if (code) return code; } while (0)

#define TOTAL_MEMORY ((size_t)8192 << 20)
static inline size_t free_memory(void) { return getenv("FREE_MIB") ? atol(getenv("FREE_MIB")) << 20 : TOTAL_MEMORY; }

/* Above 4 GB, so that a handle cut to 32 bits is noticed. */
#define HANDLE(n) ((void *)(0x123400000000 + (n)))
#define CONTEXT HANDLE(1)
#define MODULE HANDLE(2)
#define KERNEL HANDLE(3)

static inline void mix_values(uint32_t *data, uint32_t count) {
    const char *fault = fault_in("kernel");
    if (fault && !strcmp(fault, "idle")) return;
    for (uint32_t i = 0; i < count; i++) data[i] = data[i] * 2654435761u + i;
    if (fault) data[count - 1] ^= 1;
}
