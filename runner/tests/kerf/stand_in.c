// A stand-in for libcuda and libamdhip64, for the tests alone. It checks how it is called, and fails
// as STAND_IN_FAULT says. It cannot run code, so every kernel writes how it was launched into its
// first argument: grid, block, shared bytes, the second argument (an unsigned), the first word behind
// the third (a pointer), and the first word of the module's variable.
#define _GNU_SOURCE
#include <assert.h>
#include <elf.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// With OLD it has only what a simple simulator has: no newer function, and no name that ends in _v2.
#ifdef OLD
#define cuDriverGetVersion absent1
#define cuDeviceGetName absent2
#define cuDeviceGetAttribute absent3
#define cuDevicePrimaryCtxRetain absent4
#define cuModuleLoadDataEx absent5
#define cuFuncSetAttribute absent6
#define cuGetErrorName absent7
#define cuModuleGetGlobal_v2 cuModuleGetGlobal
#define cuMemAlloc_v2 cuMemAlloc
#define cuMemFree_v2 cuMemFree
#define cuMemcpyHtoD_v2 cuMemcpyHtoD
#define cuMemcpyDtoH_v2 cuMemcpyDtoH
#define UNASKED_SHARED (1 << 20)
#else
#define UNASKED_SHARED (48 << 10)
#endif

enum { INVALID_VALUE = 1, OUT_OF_MEMORY = 2, NO_DEVICE = 100, NOT_FOUND = 500, ILLEGAL_ADDRESS = 700 };
enum { DEVICES = 2, FIRST_HANDLE = 40 };

typedef struct { const char *image; size_t size; unsigned variable[4]; int most_shared; } Module;

static int is_started, selected = -1, is_running, sticky_error, modules, allocations;

static int fault(const char *name) {
  const char *chosen = getenv("STAND_IN_FAULT");
  return chosen && !strcmp(chosen, name);
}

static int has_symbol(Module *module, const char *name) {
  return memmem(module->image, module->size, name, strlen(name)) != 0;
}

int cuInit(unsigned flags) {
  assert(flags == 0);
  if (fault("segfault-at-start")) *(volatile int *)0 = 0;
  is_started = 1;
  return fault("no-device") ? NO_DEVICE : 0;
}

int cuDriverGetVersion(int *version) { *version = 12090; return 0; }
int hipRuntimeGetVersion(int *version) { *version = 60342134; return 0; }
int cuDeviceGetCount(int *count) { assert(is_started); *count = DEVICES; return 0; }
int cuDeviceGet(int *device, int ordinal) { assert(ordinal < DEVICES); *device = FIRST_HANDLE + ordinal; return 0; }
int cuDeviceGetName(char *name, int room, int device) { strncpy(name, device == FIRST_HANDLE ? "First" : "Second", room); return 0; }

int cuDeviceGetAttribute(int *value, int attribute, int device) {
  assert(attribute == 75 || attribute == 76);
  *value = attribute == 76 ? 0 : device == FIRST_HANDLE ? 8 : 9;
  return 0;
}

int hipGetDevicePropertiesR0600(char *properties, int device) {
  memset(properties, 0, 1472);
  strcpy(properties + 1160, device == FIRST_HANDLE ? "gfx942:sramecc+:xnack-" : "gfx1100");
  return 0;
}

int cuDevicePrimaryCtxRetain(intptr_t *context, int device) { *context = device; return 0; }
int cuCtxSetCurrent(intptr_t context) { selected = context; return 0; }
int cuCtxCreate(intptr_t *context, unsigned flags, int device) { *context = selected = device; return 0; }
int hipSetDevice(int device) { selected = device; return 0; }

int hipModuleLoadData(Module **module, const char *image) {
  assert(selected >= FIRST_HANDLE);
  // What an earlier job held must have been given back.
  assert(modules == 0 && allocations == 0);
  const Elf64_Ehdr *elf = (const void *)image;
  assert(!fault("only-ptx") || memcmp(image, ELFMAG, SELFMAG));
  size_t size = memcmp(image, ELFMAG, SELFMAG) ? strlen(image) : elf->e_shoff;
  *module = calloc(1, sizeof **module);
  **module = (Module){.image = memcpy(malloc(size), image, size), .size = size, .most_shared = UNASKED_SHARED};
  modules++;
  return sticky_error;
}

int cuModuleLoadDataEx(Module **module, const char *image, unsigned count, unsigned *options, void **values) {
  assert(count == 2 && options[0] == 5 && options[1] == 6 && (size_t)values[1] > 100);
  if (fault("bad-ptx")) return strcpy(values[0], "ptxas application ptx input, line 9; error"), 218;
  return hipModuleLoadData(module, image);
}

int cuModuleLoadData(Module **module, const char *image) { return hipModuleLoadData(module, image); }
int cuModuleUnload(Module *module) { free(module); modules--; return 0; }
int cuModuleGetFunction(Module **function, Module *module, const char *name) { *function = module; return has_symbol(module, name) ? 0 : NOT_FOUND; }
int cuFuncSetAttribute(Module *function, int attribute, int value) { assert(attribute == 8); function->most_shared = value; return 0; }

int cuModuleGetGlobal_v2(void **address, size_t *size, Module *module, const char *name) {
  *address = module->variable;
  *size = sizeof module->variable;
  return has_symbol(module, name) ? 0 : NOT_FOUND;
}

int cuMemAlloc_v2(void **address, size_t size) {
  if (fault("out-of-memory")) return OUT_OF_MEMORY;
  allocations++;
  return posix_memalign(address, 256, size);
}

int cuMemFree_v2(void *address) { free(address); allocations--; return 0; }
int cuMemcpyHtoD_v2(void *to, const void *from, size_t size) { memcpy(to, from, size); return sticky_error; }
int cuMemcpyDtoH_v2(void *to, const void *from, size_t size) { assert(!is_running); memcpy(to, from, size); return sticky_error; }

int hipModuleLaunchKernel(Module *function, unsigned x, unsigned y, unsigned z, unsigned width, unsigned height,
                          unsigned depth, unsigned shared, void *stream, void **arguments, void **extra) {
  assert(!stream && !extra);
  if (depth > 64) return INVALID_VALUE;
  if (fault("segfault")) *(volatile int *)0 = 0;
  unsigned *out = *(unsigned **)arguments[0];
  assert((uintptr_t)out % 256 == 0);
  unsigned seen[] = {x, y, z, width, height, depth, shared, *(unsigned *)arguments[1], **(unsigned **)arguments[2], function->variable[0]};
  memcpy(out, seen, sizeof seen);
  if (fault("overrun")) out[10] = out[-1] = 0;
  // As on a real device, a kernel's fault shows only later, and then for good.
  if (fault("illegal-address") && seen[7] == 13) sticky_error = ILLEGAL_ADDRESS;
  is_running = 1;
  return 0;
}

int cuLaunchKernel(Module *function, unsigned x, unsigned y, unsigned z, unsigned width, unsigned height, unsigned depth,
                   unsigned shared, void *stream, void **arguments, void **extra) {
  if ((int)shared > function->most_shared) return INVALID_VALUE;
  return hipModuleLaunchKernel(function, x, y, z, width, height, depth, shared, stream, arguments, extra);
}

int cuCtxSynchronize(void) {
  while (fault("hang")) pause();
  is_running = 0;
  return sticky_error;
}

const char *hipGetErrorName(int code) { return code == ILLEGAL_ADDRESS ? "ILLEGAL_ADDRESS" : code == OUT_OF_MEMORY ? "OUT_OF_MEMORY" : "OTHER"; }
int cuGetErrorName(int code, const char **name) { *name = hipGetErrorName(code); return 0; }

#ifndef OLD
#define ALSO(hip, cuda) extern __typeof(cuda) hip __attribute__((alias(#cuda)));
ALSO(hipInit, cuInit)
ALSO(hipGetDeviceCount, cuDeviceGetCount)
ALSO(hipDeviceGet, cuDeviceGet)
ALSO(hipDeviceGetName, cuDeviceGetName)
ALSO(hipModuleUnload, cuModuleUnload)
ALSO(hipModuleGetFunction, cuModuleGetFunction)
ALSO(hipModuleGetGlobal, cuModuleGetGlobal_v2)
ALSO(hipMalloc, cuMemAlloc_v2)
ALSO(hipFree, cuMemFree_v2)
ALSO(hipMemcpyHtoD, cuMemcpyHtoD_v2)
ALSO(hipMemcpyDtoH, cuMemcpyDtoH_v2)
ALSO(hipDeviceSynchronize, cuCtxSynchronize)
#endif
