// The CUDA driver, loaded at run time so that the daemon also starts where there is none.
#pragma once

#include "proto/error.h"

#include <cuda.h>

// cuda.h defines some of these names as macros for versioned ones, which are then what is looked up.
// clang-format off
#define DRIVER_FUNCTIONS(X) \
    X(cuInit) X(cuGetErrorString) X(cuDeviceGetCount) X(cuDeviceGet) X(cuDeviceGetName) \
    X(cuDeviceGetAttribute) X(cuDeviceTotalMem) X(cuDevicePrimaryCtxSetFlags) X(cuDevicePrimaryCtxRetain) \
    X(cuDevicePrimaryCtxRelease) X(cuCtxSetCurrent) X(cuCtxGetLimit) X(cuCtxSetLimit) \
    X(cuCtxGetStreamPriorityRange) X(cuModuleLoadData) X(cuModuleUnload) X(cuModuleGetFunction) \
    X(cuFuncGetAttribute) X(cuFuncSetAttribute) X(cuMemAlloc) X(cuMemFree) X(cuMemHostAlloc) \
    X(cuMemFreeHost) X(cuMemHostRegister) X(cuMemHostUnregister) X(cuMemsetD8Async) X(cuMemcpyHtoDAsync) \
    X(cuMemcpyDtoHAsync) X(cuMemcpyDtoDAsync) X(cuLaunchKernel) X(cuStreamCreateWithPriority) \
    X(cuStreamDestroy) X(cuStreamQuery) X(cuStreamSynchronize) X(cuStreamWaitEvent) \
    X(cuStreamWriteValue32) X(cuEventCreate) X(cuEventDestroy) X(cuEventRecord) X(cuGraphCreate) \
    X(cuGraphDestroy) X(cuGraphAddKernelNode) X(cuGraphInstantiateWithFlags) \
    X(cuGraphExecKernelNodeSetParams) X(cuGraphExecDestroy) X(cuGraphLaunch)
// clang-format on

#define FUNCTION_POINTER(name) __typeof__(name) *name;

extern struct driver { DRIVER_FUNCTIONS(FUNCTION_POINTER) } driver;

int driver_load(struct error *error);

// Turns a result into 0, PP_ENOMEM or PP_EDEVICE, with a message that names the call.
int driver_check(CUresult result, const char *call, struct error *error);

#define CU(error, function, ...) driver_check(driver.function(__VA_ARGS__), #function, error)
