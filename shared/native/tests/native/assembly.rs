use crate::*;
use kerf_native::{read_llvm, read_ptx};

#[test]
fn ptx_pointers_are_told_from_values_by_their_use() {
    let exports = read_ptx(
        ".extern .shared .b8 tile[]; .const .align 4 .f32 table[2][3] = {1}; .global .u32 unused;
        .func helper(.param .b32 x) { ret; } // .entry no() {}
        .visible .entry _ZN2ns1kEPf(.param .u64 _ZN2ns1kEPf_param_0, .param .u64 offset, .param .u64 .ptr .global marked,
            .param .align 8 .b8 blob[16], .param .s16 small) .maxntid 8, 4, 1 {
          ld.param.u64 %rd1, [_ZN2ns1kEPf_param_0]; ld.param.u64 %rd2, [offset]; cvta.to.global.u64 %rd3, %rd1;
          add.s64 %rd4, %rd2, %rd3; ld.const.f32 %f1, [table]; @%p1 st.global.f32 [%rd4+4], %f1;
        }",
    );
    assert_eq!(
        summary(&exports.kernels),
        "_ZN2ns1kEPf(_: *f32/4, offset: u64/8, marked: *?, blob: array<u8, 16>/16, small: i16/2)"
    );
    let kernel = &exports.kernels[0];
    assert_eq!(kernel.aliases, ["ns::k", "k"]);
    assert_eq!((kernel.most_invocations, kernel.needs_shared, exports.may_vary), (Some(32), true, true));
    let variables: Vec<_> =
        exports.variables.iter().map(|it| (&*it.name, it.shape.as_ref().unwrap().size, it.is_used)).collect();
    assert_eq!(variables, [("table", 24, true), ("unused", 4, false)]);
}

#[test]
fn llvm_kernels_have_types_sizes_and_variables() {
    let exports = read_llvm(
        "%pair = type { i8, <3 x i32> }
        @table = protected addrspace(4) externally_initialized global [4 x i16] zeroinitializer, align 2
        @text = private addrspace(4) constant [2 x i8] c\"{;\"
        define i32 @helper(i32 %x) { ret i32 %x } ; define amdgpu_kernel void @no() {}
        define protected amdgpu_kernel void @\"k 1\"(ptr addrspace(1) noundef readonly %in.coerce, ptr addrspace(1) %0, i1 %on,
            ptr addrspace(4) byref(%pair) align 16 %p) #0 !reqd_work_group_size !1 {
          %at = getelementptr inbounds i8, ptr addrspace(1) %in.coerce, i64 8
          %v = load <2 x i64>, ptr addrspace(1) %at
          ret void
        }
        attributes #0 = { nounwind \"amdgpu-flat-work-group-size\"=\"1,128\" }
        !1 = !{i32 64, i32 2, i32 1}",
    );
    assert_eq!(summary(&exports.kernels), "k 1(in: *const vec2<u64>/16, _: *?, on: u8/1, p: pair/32)");
    let kernel = &exports.kernels[0];
    assert_eq!((kernel.required_size, kernel.most_invocations, exports.may_vary), (Some([64, 2, 1]), Some(128), false));
    assert!(
        matches!(&exports.variables[..], [table] if table.name == "table" && !table.writable && !table.has_initializer)
    );
}
