// rocPRIM and rocRAND as Debian 12 has them, for a clang and for GPUs that are newer than they are.

// What the headers of ROCm 5 expect of the compiler, and newer clangs no longer have.
#ifdef __GFX11__
#define __AMDGCN_WAVEFRONT_SIZE 32
// rocPRIM tells RDNA, whose DPP has no broadcasts, by the names of gfx10.
#define __gfx1030__ 1
#else
#define __AMDGCN_WAVEFRONT_SIZE 64
#endif
#define __llvm_amdgcn_rcp_f16(x) __builtin_amdgcn_rcph(x)
#define __llvm_amdgcn_rcp_2f16(x) __half2(__builtin_amdgcn_rcph(__low2float(x)), __builtin_amdgcn_rcph(__high2float(x)))

#include <hip/hip_runtime.h>
#include <rocprim/rocprim.hpp>
#include <rocrand/rocrand_kernel.h>

// ROCm 5 has this in a library that newer clangs no longer link.
extern "C" __device__ void __atomic_work_item_fence(__cl_mem_fence_flags, __memory_order, __memory_scope) {
  __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup");
}
