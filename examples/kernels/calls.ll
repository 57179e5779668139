; cpus: gfx803 gfx900 gfx908 gfx90a gfx942 gfx950 gfx1030 gfx1100 gfx1200
;
; Values that live across calls: a direct call, a recursive one, a tail call, and one through a pointer that differs
; between threads, which becomes a waterfall loop.

target triple = "amdgcn-amd-amdhsa"

define hidden <4 x float> @blend(<4 x float> %a, <4 x float> %b) noinline {
  %swapped = shufflevector <4 x float> %a, <4 x float> poison, <4 x i32> <i32 1, i32 0, i32 3, i32 2>
  %product = fmul <4 x float> %swapped, %b
  ret <4 x float> %product
}

define hidden <4 x float> @blend_reversed(<4 x float> %a, <4 x float> %b) noinline {
  %result = tail call <4 x float> @blend(<4 x float> %b, <4 x float> %a)
  ret <4 x float> %result
}

define hidden i32 @fibonacci(i32 %n) noinline {
  %small = icmp slt i32 %n, 2
  br i1 %small, label %done, label %recurse
recurse:
  %n1 = sub i32 %n, 1
  %n2 = sub i32 %n, 2
  %f1 = call i32 @fibonacci(i32 %n1)
  %f2 = call i32 @fibonacci(i32 %n2)
  %sum = add i32 %f1, %f2
  br label %done
done:
  %result = phi i32 [ %n, %0 ], [ %sum, %recurse ]
  ret i32 %result
}

define amdgpu_kernel void @calls(ptr addrspace(1) %data, ptr addrspace(1) %counts, <4 x float> %weights) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr <4 x float>, ptr addrspace(1) %data, i32 %id
  %value = load <4 x float>, ptr addrspace(1) %slot
  %direct = call <4 x float> @blend(<4 x float> %value, <4 x float> %weights)
  %count = call i32 @fibonacci(i32 %id)
  %odd = trunc i32 %count to i1
  %callee = select i1 %odd, ptr @blend, ptr @blend_reversed
  %indirect = call <4 x float> %callee(<4 x float> %direct, <4 x float> %weights)
  %sum = fadd <4 x float> %indirect, %value
  store <4 x float> %sum, ptr addrspace(1) %slot
  %count.slot = getelementptr i32, ptr addrspace(1) %counts, i32 %id
  store i32 %count, ptr addrspace(1) %count.slot
  ret void
}
