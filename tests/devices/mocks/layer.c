// An OpenCL layer that dresses PoCL's devices as cards, and makes them fail as real ones do.
//
// MOCK_DEVICES has one word for each device: its kind (cpu, gpu, igpu or fpga), then any of
//   -busy      no context can be made; a board does not even tell its name
//   -nokernel  programs build, and kernels cannot be created
//   -wrong     launches succeed, and do nothing
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_ext.h>
#include <CL/cl_layer.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_DEVICES = 8, PCI_DOMAIN_NV = 0x400A, PCI_BUS_NV = 0x4008, PCI_SLOT_NV = 0x4009 };
static cl_icd_dispatch layer;
static const cl_icd_dispatch *real;

static cl_uint place_of(cl_device_id device) {
  cl_platform_id platform;
  cl_device_id all[MAX_DEVICES];
  cl_uint place = 0;
  real->clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL);
  real->clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MAX_DEVICES, all, NULL);
  while (all[place] != device) place++;
  return place;
}

static int is(cl_device_id device, const char *trait) {
  const char *word = getenv("MOCK_DEVICES");
  for (cl_uint place = place_of(device); place; place--) word = strchr(word, ' ') + 1;
  const char *found = strstr(word, trait);
  return found && found < word + strcspn(word, " ");
}

#define ANSWER_BYTES(bytes, count) \
  do { \
    if (value) memcpy(value, bytes, count); \
    if (size) *size = count; \
    return CL_SUCCESS; \
  } while (0)
#define ANSWER(type, number) ANSWER_BYTES(&(type){number}, sizeof(type))
#define ANSWER_TEXT(text) ANSWER_BYTES(text, sizeof text)

static cl_int device_info(cl_device_id device, cl_device_info name, size_t room, void *value,
                          size_t *size) {
  if (is(device, "fpga")) {
    if (name == CL_DEVICE_TYPE) ANSWER(cl_device_type, CL_DEVICE_TYPE_ACCELERATOR);
    if (name == CL_DEVICE_NAME) fputs("The board is opened.\n", stderr);
    if (name == CL_DEVICE_NAME && is(device, "busy")) return CL_DEVICE_NOT_AVAILABLE;
  } else if (is(device, "igpu")) {
    if (name == CL_DEVICE_TYPE) ANSWER(cl_device_type, CL_DEVICE_TYPE_GPU);
    if (name == CL_DEVICE_NAME) ANSWER_TEXT("Mock graphics");
  } else if (is(device, "gpu")) {
    if (name == CL_DEVICE_TYPE) ANSWER(cl_device_type, CL_DEVICE_TYPE_GPU);
    if (name == CL_DEVICE_NAME) ANSWER_TEXT("Mock card");
    if (name == CL_DEVICE_EXTENSIONS) ANSWER_TEXT("cl_khr_fp64 cl_nv_device_attribute_query");
    if (name == CL_DEVICE_VENDOR_ID) ANSWER(cl_uint, 0x10DE);
    if (name == CL_DEVICE_HOST_UNIFIED_MEMORY) ANSWER(cl_bool, CL_FALSE);
    if (name == PCI_DOMAIN_NV || name == PCI_SLOT_NV) ANSWER(cl_uint, 0);
    if (name == PCI_BUS_NV) ANSWER(cl_uint, 0xA0 + place_of(device));
  }
  return real->clGetDeviceInfo(device, name, room, value, size);
}

static cl_context create_context(const cl_context_properties *properties, cl_uint count,
                                 const cl_device_id *devices,
                                 void (*notify)(const char *, const void *, size_t, void *),
                                 void *data, cl_int *error) {
  if (is(*devices, "busy")) return *error = CL_DEVICE_NOT_AVAILABLE, NULL;
  return real->clCreateContext(properties, count, devices, notify, data, error);
}

static cl_kernel create_kernel(cl_program program, const char *name, cl_int *error) {
  cl_device_id device;
  real->clGetProgramInfo(program, CL_PROGRAM_DEVICES, sizeof device, &device, NULL);
  if (is(device, "nokernel")) return *error = CL_INVALID_KERNEL, NULL;
  return real->clCreateKernel(program, name, error);
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                     const size_t *offset, const size_t *items, const size_t *group, cl_uint count,
                     const cl_event *after, cl_event *event) {
  cl_device_id device;
  real->clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof device, &device, NULL);
  if (is(device, "wrong")) return real->clEnqueueMarkerWithWaitList(queue, count, after, event);
  return real->clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, items, group, count, after,
                                      event);
}

cl_int clGetLayerInfo(cl_layer_info name, size_t room, void *value, size_t *size) {
  if (name == CL_LAYER_API_VERSION) ANSWER(cl_layer_api_version, CL_LAYER_API_VERSION_100);
  return CL_INVALID_VALUE;
}

cl_int clInitLayer(cl_uint count, const cl_icd_dispatch *target, cl_uint *own_count,
                   const cl_icd_dispatch **own) {
  real = target;
  layer.clGetDeviceInfo = device_info;
  layer.clCreateContext = create_context;
  layer.clCreateKernel = create_kernel;
  layer.clEnqueueNDRangeKernel = launch;
  *own = &layer;
  *own_count = sizeof layer / sizeof layer.clGetDeviceInfo;
  return CL_SUCCESS;
}
