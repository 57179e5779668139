; cpus: gfx803 gfx900 gfx908 gfx90a gfx942 gfx950 gfx1030 gfx1100 gfx1200
;
; A prefix sum over each row of 16 threads, inside a divergent if. It runs in whole-wave mode, with zeros in the threads
; that are off, while those threads keep a value of their own for later.

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @whole_wave(ptr addrspace(1) %data, i32 %threshold) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr i32, ptr addrspace(1) %data, i32 %id
  %value = load i32, ptr addrspace(1) %slot
  %fallback = mul i32 %value, %id
  %large = icmp sgt i32 %value, %threshold
  br i1 %large, label %scan, label %done
scan:
  %sum0 = call i32 @llvm.amdgcn.set.inactive.i32(i32 %value, i32 0)
  ; DPP controls 273 to 287 shift each row right by 1 to 15 threads.
  %by1 = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %sum0, i32 273, i32 15, i32 15, i1 false)
  %sum1 = add i32 %sum0, %by1
  %by2 = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %sum1, i32 274, i32 15, i32 15, i1 false)
  %sum2 = add i32 %sum1, %by2
  %by4 = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %sum2, i32 276, i32 15, i32 15, i1 false)
  %sum4 = add i32 %sum2, %by4
  %by8 = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %sum4, i32 280, i32 15, i32 15, i1 false)
  %sum8 = add i32 %sum4, %by8
  %prefix = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %sum8)
  br label %done
done:
  %result = phi i32 [ %fallback, %entry ], [ %prefix, %scan ]
  store i32 %result, ptr addrspace(1) %slot
  ret void
}
