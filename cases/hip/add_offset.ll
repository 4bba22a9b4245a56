; LLVM IR, whose pointers have no element type and whose integers have no sign: the directives give both.
; kerf: workgroup 4
; kerf: buffer in i32 = 1 2 3 4
; kerf: buffer out i32 = 0*4
; kerf: scalar offset i32 = -3
; kerf: expect out i32 = -2 -1 0 1
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @add_offset(ptr addrspace(1) readonly %in, ptr addrspace(1) %out, i32 %offset) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %lane
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %lane
  %value = load i32, ptr addrspace(1) %from
  %sum = add i32 %value, %offset
  store i32 %sum, ptr addrspace(1) %to
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
