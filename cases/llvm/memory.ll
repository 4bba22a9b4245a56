; Structs, a constant table, private memory, a call and a loop, over values without names.
; kerf: buffer out u32 = 0*4
; kerf: scalar turns u8 = 3
; kerf: scalar scale f32 = 1.5
; kerf: expect out u32 = 0x126 0x0a0b0c0d 0x40900000 0x3e00
target triple = "amdgcn-amd-amdhsa"

%entry = type { i8, i64, [2 x i16] }

@table = private addrspace(4) constant [2 x %entry] [%entry zeroinitializer, %entry { i8 1, i64 -2, [2 x i16] [i16 7, i16 300] }]
@text = private addrspace(4) constant [4 x i8] c"\0A\0B\0C\0D", align 4

define internal { i32, i1 } @step(i32 noundef, i64 %by) {
  %2 = trunc nsw i64 %by to i32
  %3 = call { i32, i1 } @llvm.sadd.with.overflow.i32(i32 %0, i32 %2)
  ret { i32, i1 } %3
}

define amdgpu_kernel void @walk(ptr addrspace(1) %out, i8 %turns, float %scale) {
  %copy = alloca %entry, addrspace(5)
  call void @llvm.memcpy.p5.p4.i64(ptr addrspace(5) %copy, ptr addrspace(4) getelementptr (%entry, ptr addrspace(4) @table, i64 1), i64 24, i1 false)
  %flat = addrspacecast ptr addrspace(5) %copy to ptr
  %1 = getelementptr inbounds %entry, ptr %flat, i32 0, i32 1
  %by = load i64, ptr %1
  %2 = getelementptr inbounds %entry, ptr %flat, i32 0, i32 2, i32 1
  %3 = load i16, ptr %2
  %start = zext i16 %3 to i32
  br label %loop

done:
  %bytes = load <4 x i8>, ptr addrspace(4) @text
  %turned = shufflevector <4 x i8> %bytes, <4 x i8> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %word = bitcast <4 x i8> %turned to i32
  %count = uitofp i8 %turns to float
  %product = fmul float %count, %scale
  %half = fptrunc float %scale to half
  %a = insertvalue { i32, i32, float, half } poison, i32 %next, 0
  %b = insertvalue { i32, i32, float, half } %a, i32 %word, 1
  %c = insertvalue { i32, i32, float, half } %b, float %product, 2
  %d = insertvalue { i32, i32, float, half } %c, half %half, 3
  store { i32, i32, float, half } %d, ptr addrspace(1) %out
  ret void

loop:
  %sum = phi i32 [ %start, %0 ], [ %next, %loop ]
  %left = phi i8 [ %turns, %0 ], [ %fewer, %loop ]
  %pair = call { i32, i1 } @step(i32 %sum, i64 %by)
  %next = extractvalue { i32, i1 } %pair, 0
  %fewer = sub nuw i8 %left, 1
  switch i8 %fewer, label %loop [ i8 0, label %done ]
}
