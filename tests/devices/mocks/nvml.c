// NVML, for two cards in the opposite order to OpenCL's. Their numbers are made up: card k draws
// 100·(k + 1) W at first, and 1 W more each second.
#include <stdint.h>
#include <time.h>

typedef struct {
  char legacy_id[16];
  unsigned domain, bus, device;
} Pci;

static double start;

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + 1e-9 * time.tv_nsec;
}

int nvmlInitWithFlags(unsigned flags) { return start = now(), 0; }
int nvmlDeviceGetCount_v2(unsigned *count) { return *count = 2, 0; }
int nvmlDeviceGetHandleByIndex_v2(unsigned index, intptr_t *card) { return *card = index + 1, 0; }
int nvmlDeviceGetPciInfo_v3(intptr_t card, Pci *pci) { return *pci = (Pci){.bus = 0xA2 - card}, 0; }

int nvmlDeviceGetTotalEnergyConsumption(intptr_t card, unsigned long long *millijoules) {
  double seconds = now() - start;
  *millijoules = 1e3 * (100 * card * seconds + seconds * seconds / 2);
  return 0;
}
