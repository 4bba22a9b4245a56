; Each workgroup reverses its four inputs through LDS, and adds them to a total with an atomic.
; kerf: dispatch 2
; kerf: workgroup 2 2
; kerf: shared 16
; kerf: buffer in u32 = 1 2 3 4 5 6 7 8
; kerf: buffer out u32 = 0*8
; kerf: buffer total u32 = 100
; kerf: expect out u32 = 4 3 2 1 8 7 6 5
; kerf: expect total u32 = 136
target triple = "amdgcn-amd-amdhsa"

@tile = external addrspace(3) global [0 x i32]
@total = protected addrspace(1) externally_initialized global i32 0

define amdgpu_kernel void @reverse(ptr addrspace(1) readonly %in, ptr addrspace(1) %out) {
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %packet = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
  %size.at = getelementptr inbounds i8, ptr addrspace(4) %packet, i64 4
  %size = load i16, ptr addrspace(4) %size.at
  %width = zext i16 %size to i32
  %row = mul i32 %y, %width
  %lane = add i32 %row, %x
  %base = shl i32 %group, 2
  %index = add i32 %base, %lane
  %from = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %index
  %value = load i32, ptr addrspace(1) %from
  %own = getelementptr inbounds [0 x i32], ptr addrspace(3) @tile, i32 0, i32 %lane
  store i32 %value, ptr addrspace(3) %own
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %mirror = sub i32 3, %lane
  %other = getelementptr inbounds i32, ptr addrspace(3) @tile, i32 %mirror
  %swapped = load i32, ptr addrspace(3) %other
  %to = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %index
  store i32 %swapped, ptr addrspace(1) %to
  %old = atomicrmw add ptr addrspace(1) @total, i32 %value syncscope("agent") monotonic
  ret void
}
