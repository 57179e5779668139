; cpus: gfx803 gfx900 gfx908 gfx1030 gfx1100 gfx1200
;
; Graphics conventions. Sampling needs derivatives, so its coordinates are computed in whole-quad mode. The shader also
; reads a neighbour in strict whole-quad mode, discards pixels, stores in exact mode and calls an amdgpu_gfx function.

target triple = "amdgcn-unknown-amdpal"

define hidden amdgpu_gfx float @tone_map(float %value, float inreg %exposure) noinline {
  %scaled = fmul float %value, %exposure
  %bound = fadd float %scaled, 1.0
  %inverse = call float @llvm.amdgcn.rcp.f32(float %bound)
  %result = fmul float %scaled, %inverse
  ret float %result
}

define amdgpu_ps <4 x float> @pixel_shader(<8 x i32> inreg %image, <4 x i32> inreg %sampler,
    ptr addrspace(8) inreg %log, float %u, float %v, i32 %offset) {
entry:
  %warp = call <4 x float> @llvm.amdgcn.image.sample.2d.v4f32.f32(i32 15, float %u, float %v, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  %du = extractelement <4 x float> %warp, i32 0
  %alpha = extractelement <4 x float> %warp, i32 3
  call void @llvm.amdgcn.raw.ptr.buffer.store.f32(float %alpha, ptr addrspace(8) %log, i32 %offset, i32 0, i32 0)
  %visible = fcmp ogt float %alpha, 0.25
  call void @llvm.amdgcn.wqm.demote(i1 %visible)
  %moved = fcmp one float %du, 0.0
  br i1 %moved, label %resample, label %done
resample:
  ; DPP control 177 exchanges the pixels of a quad from left to right.
  %across = call float @llvm.amdgcn.update.dpp.f32(float poison, float %v, i32 177, i32 15, i32 15, i1 true)
  %v2 = call float @llvm.amdgcn.strict.wqm.f32(float %across)
  %u2 = fadd float %u, %du
  %detail = call <4 x float> @llvm.amdgcn.image.sample.2d.v4f32.f32(i32 15, float %u2, float %v2, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  br label %done
done:
  %colour = phi <4 x float> [ %warp, %entry ], [ %detail, %resample ]
  ret <4 x float> %colour
}

define amdgpu_cs void @compute_shader(ptr addrspace(8) inreg %buffer, float inreg %exposure, i32 %offset) {
  %value = call float @llvm.amdgcn.raw.ptr.buffer.load.f32(ptr addrspace(8) %buffer, i32 %offset, i32 0, i32 0)
  %mapped = call amdgpu_gfx float @tone_map(float %value, float inreg %exposure)
  call void @llvm.amdgcn.raw.ptr.buffer.store.f32(float %mapped, ptr addrspace(8) %buffer, i32 %offset, i32 0, i32 0)
  ret void
}
