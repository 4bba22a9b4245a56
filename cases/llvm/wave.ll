; Lanes 1 to 3 of the first wave are active, with the values 20, 30 and 0x80000000.
; kerf: workgroup 70
; kerf: buffer in u32 = 10 20 30 0x80000000
; kerf: buffer out u32 = 0*16
; kerf: expect out u32 = 0 0 0 0  20 6 30 1  20 6 0x80000000 2  20 6 20 3
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @across(ptr addrspace(1) readonly %in, ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %before = sub i32 %id, 1
  %live = icmp ult i32 %before, 3
  br i1 %live, label %work, label %done

work:
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %x = load i32, ptr addrspace(1) %from
  %first = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %x)
  %positive = icmp sgt i32 %x, 0
  %votes = call i64 @llvm.amdgcn.ballot.i64(i1 %positive)
  %low = trunc i64 %votes to i32
  %wrapped = urem i32 %id, 3
  %next = add i32 %wrapped, 1
  %byte = shl i32 %next, 2
  %theirs = call i32 @llvm.amdgcn.ds.bpermute(i32 %byte, i32 %x)
  %lane = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %a = insertelement <4 x i32> poison, i32 %first, i32 0
  %b = insertelement <4 x i32> %a, i32 %low, i32 1
  %c = insertelement <4 x i32> %b, i32 %theirs, i32 2
  %d = insertelement <4 x i32> %c, i32 %lane, i32 3
  %to = getelementptr <4 x i32>, ptr addrspace(1) %out, i32 %id
  store <4 x i32> %d, ptr addrspace(1) %to
  br label %done

done:
  ret void
}
