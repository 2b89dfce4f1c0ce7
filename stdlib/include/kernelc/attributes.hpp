// The attributes, for headers that other compilers read too.
#pragma once

#ifdef __KERNELC__
#define KERNELC_KERNEL [[kernelc::kernel]]
#define KERNELC_HOST_ONLY [[kernelc::host_only]]
#define KERNELC_SHARED [[kernelc::shared]]
#else
#define KERNELC_KERNEL
#define KERNELC_HOST_ONLY
#define KERNELC_SHARED
#endif
