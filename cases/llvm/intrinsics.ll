; The intrinsics of AMDGPU that are plain functions. ref and the emulator each have their own definition of them.
; kerf: workgroup 64
; kerf: buffer in u32 = edges(64) random(64, 1) random(32, 2) edges(32)
; kerf: buffer out u32 = 0*1280
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @plain(ptr addrspace(1) readonly %in, ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %a.at = getelementptr [64 x i32], ptr addrspace(1) %in, i32 0, i32 %lane
  %a = load i32, ptr addrspace(1) %a.at
  %b.at = getelementptr [64 x i32], ptr addrspace(1) %in, i32 1, i32 %lane
  %b = load i32, ptr addrspace(1) %b.at
  %c.at = getelementptr [64 x i32], ptr addrspace(1) %in, i32 2, i32 %lane
  %c = load i32, ptr addrspace(1) %c.at
  %select = and i32 %c, 252645135
  %pair.a = bitcast i32 %a to <2 x i16>
  %pair.b = bitcast i32 %b to <2 x i16>
  %ubfe = call i32 @llvm.amdgcn.ubfe.i32(i32 %a, i32 %b, i32 %c)
  %ubfe.at = getelementptr [64 x i32], ptr addrspace(1) %out, i32 0, i32 %lane
  store i32 %ubfe, ptr addrspace(1) %ubfe.at
  %sbfe = call i32 @llvm.amdgcn.sbfe.i32(i32 %a, i32 %b, i32 %c)
  %sbfe.at = getelementptr [64 x i32], ptr addrspace(1) %out, i32 1, i32 %lane
  store i32 %sbfe, ptr addrspace(1) %sbfe.at
  %perm = call i32 @llvm.amdgcn.perm(i32 %a, i32 %b, i32 %select)
  %perm.at = getelementptr [64 x i32], ptr addrspace(1) %out, i32 2, i32 %lane
  store i32 %perm, ptr addrspace(1) %perm.at
  %alignbyte = call i32 @llvm.amdgcn.alignbyte(i32 %a, i32 %b, i32 %c)
  %alignbyte.at = getelementptr [64 x i32], ptr addrspace(1) %out, i32 3, i32 %lane
  store i32 %alignbyte, ptr addrspace(1) %alignbyte.at
  %mul.u24 = call i32 @llvm.amdgcn.mul.u24.i32(i32 %a, i32 %b)
  %mul.u24.at = getelementptr [64 x i32], ptr addrspace(1) %out, i32 4, i32 %lane
  store i32 %mul.u24, ptr addrspace(1) %mul.u24.at
  %mul.i24 = call i32 @llvm.amdgcn.mul.i24.i32(i32 %a, i32 %b)
  %mul.i24.at = getelementptr [64 x i32], ptr addrspace(1) %out, i32 5, i32 %lane
  store i32 %mul.i24, ptr addrspace(1) %mul.i24.at
  %mulhi.u24 = call i32 @llvm.amdgcn.mulhi.u24(i32 %a, i32 %b)
  %mulhi.u24.at = getelementptr [64 x i32], ptr addrspace(1) %out, i32 6, i32 %lane
  store i32 %mulhi.u24, ptr addrspace(1) %mulhi.u24.at
  %mulhi.i24 = call i32 @llvm.amdgcn.mulhi.i24(i32 %a, i32 %b)
  %mulhi.i24.at = getelementptr [64 x i32], ptr addrspace(1) %out, i32 7, i32 %lane
  store i32 %mulhi.i24, ptr addrspace(1) %mulhi.i24.at
  %sad.u8 = call i32 @llvm.amdgcn.sad.u8(i32 %a, i32 %b, i32 %c)
  %sad.u8.at = getelementptr [64 x i32], ptr addrspace(1) %out, i32 8, i32 %lane
  store i32 %sad.u8, ptr addrspace(1) %sad.u8.at
  %msad.u8 = call i32 @llvm.amdgcn.msad.u8(i32 %a, i32 %b, i32 %c)
  %msad.u8.at = getelementptr [64 x i32], ptr addrspace(1) %out, i32 9, i32 %lane
  store i32 %msad.u8, ptr addrspace(1) %msad.u8.at
  %sad.hi.u8 = call i32 @llvm.amdgcn.sad.hi.u8(i32 %a, i32 %b, i32 %c)
  %sad.hi.u8.at = getelementptr [64 x i32], ptr addrspace(1) %out, i32 10, i32 %lane
  store i32 %sad.hi.u8, ptr addrspace(1) %sad.hi.u8.at
  %sad.u16 = call i32 @llvm.amdgcn.sad.u16(i32 %a, i32 %b, i32 %c)
  %sad.u16.at = getelementptr [64 x i32], ptr addrspace(1) %out, i32 11, i32 %lane
  store i32 %sad.u16, ptr addrspace(1) %sad.u16.at
  %lerp = call i32 @llvm.amdgcn.lerp(i32 %a, i32 %b, i32 %c)
  %lerp.at = getelementptr [64 x i32], ptr addrspace(1) %out, i32 12, i32 %lane
  store i32 %lerp, ptr addrspace(1) %lerp.at
  %sffbh = call i32 @llvm.amdgcn.sffbh.i32(i32 %a)
  %sffbh.at = getelementptr [64 x i32], ptr addrspace(1) %out, i32 13, i32 %lane
  store i32 %sffbh, ptr addrspace(1) %sffbh.at
  %udot4 = call i32 @llvm.amdgcn.udot4(i32 %a, i32 %b, i32 %c, i1 true)
  %udot4.at = getelementptr [64 x i32], ptr addrspace(1) %out, i32 14, i32 %lane
  store i32 %udot4, ptr addrspace(1) %udot4.at
  %sdot4 = call i32 @llvm.amdgcn.sdot4(i32 %a, i32 %b, i32 %c, i1 false)
  %sdot4.at = getelementptr [64 x i32], ptr addrspace(1) %out, i32 15, i32 %lane
  store i32 %sdot4, ptr addrspace(1) %sdot4.at
  %udot8 = call i32 @llvm.amdgcn.udot8(i32 %a, i32 %b, i32 %c, i1 false)
  %udot8.at = getelementptr [64 x i32], ptr addrspace(1) %out, i32 16, i32 %lane
  store i32 %udot8, ptr addrspace(1) %udot8.at
  %sdot8 = call i32 @llvm.amdgcn.sdot8(i32 %a, i32 %b, i32 %c, i1 true)
  %sdot8.at = getelementptr [64 x i32], ptr addrspace(1) %out, i32 17, i32 %lane
  store i32 %sdot8, ptr addrspace(1) %sdot8.at
  %udot2 = call i32 @llvm.amdgcn.udot2(<2 x i16> %pair.a, <2 x i16> %pair.b, i32 %c, i1 false)
  %udot2.at = getelementptr [64 x i32], ptr addrspace(1) %out, i32 18, i32 %lane
  store i32 %udot2, ptr addrspace(1) %udot2.at
  %sdot2 = call i32 @llvm.amdgcn.sdot2(<2 x i16> %pair.a, <2 x i16> %pair.b, i32 %c, i1 true)
  %sdot2.at = getelementptr [64 x i32], ptr addrspace(1) %out, i32 19, i32 %lane
  store i32 %sdot2, ptr addrspace(1) %sdot2.at
  ret void
}
