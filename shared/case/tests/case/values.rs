use crate::*;
use kerf_case::Tolerance;

#[test]
fn each_type_is_laid_out_little_endian() {
    for (line, hex) in [
        ("u8 = 1 255 0x7f 0", "01ff7f00"),
        ("i8 = -1 -128 127 0x80", "ff807f80"),
        ("u16 = 1 65535", "0100ffff"),
        ("i16 = -2 0x8000", "feff0080"),
        ("i32 = -2147483648", "00000080"),
        ("u64 = 18446744073709551615", "ffffffffffffffff"),
        ("i64 = -2", "feffffffffffffff"),
        ("f16 = 1.0 -65504", "003cfffb"),
        ("f32 = 1.5 -0.0 0x3f800001 inf", "0000c03f000000800100803f0000807f"),
        // Just above half way between two floats, which rounding through f64 would miss.
        ("f32 = 1.00000005960464478", "0100803f"),
        ("f64 = 1", "000000000000f03f"),
        ("u32 = 7*2 iota(2)", "07000000070000000000000001000000"),
        ("f32 = iota(2)", "000000000000803f"),
    ] {
        assert_eq!(const_hex::encode(bytes(&plan(&[&format!("buffer input {line}")]), "input")), hex, "{line}");
    }
}

#[test]
fn lines_append_and_may_change_the_type_or_the_name() {
    assert_eq!(
        words(&plan(&["buffer input u32 = 1", "buffer 0:0 f32 = 1", "buffer input u16 = 2 0"]), "input"),
        [1, 0x3f80_0000, 2]
    );
}

#[test]
fn fields_take_types_and_padding_from_the_kernel() {
    let plan = plan(&[
        "buffer params.offset = 1 2 3",
        "buffer params.count = 9",
        "buffer params.turn = 4 5",
        "buffer params.turn = 6 7",
        "buffer params.turn[1].y = 8",
        "buffer points = iota(6)",
    ]);
    assert_eq!(floats(&plan, "params"), [1.0, 2.0, 3.0, f32::from_bits(9), 4.0, 5.0, 6.0, 8.0]);
    assert_eq!(floats(&plan, "points"), [0.0, 1.0, 2.0, 0.0, 3.0, 4.0, 5.0, 0.0]);
}

#[test]
fn paths_size_a_runtime_array_and_other_fields_keep_their_defaults() {
    for masses in ["grid.cells[0..3].mass = 1 2 3", "grid.cells.mass = 1 2 3"] {
        let plan = plan(&[&format!("buffer {masses}"), "buffer grid.cells[1].id = -1"]);
        let grid = words(&plan, "grid");
        assert_eq!(grid.len(), 4 + 3 * 8);
        assert_eq!([grid[4], grid[12], grid[20]].map(f32::from_bits), [1.0, 2.0, 3.0]);
        assert_eq!(grid[13], u32::MAX);
        assert!(grid[0] != 0 && grid[5] != 0 && grid[24] != 0);
    }
}

#[test]
fn a_whole_struct_is_filled_member_by_member() {
    let plan = plan(&["buffer grid = 1  0.5 -3 1 2 3"]);
    assert_eq!(words(&plan, "grid")[..6], [1, 0, 0, 0, 0.5f32.to_bits(), -3i32 as u32]);
}

#[test]
fn raw_bytes_may_leave_out_the_last_padding_and_get_a_warning_for_less() {
    assert_eq!(floats(&plan(&["buffer points f32 = 1 2 3 0 4 5 6"]), "points").len(), 8);
    let unpadded = plan(&["buffer points f32 = 1 2 3 4 5 6"]);
    assert!(unpadded.warnings[0].message.contains("16 bytes apart"));
}

#[test]
fn an_expect_may_cover_part_of_a_buffer() {
    let plan = plan(&["buffer output u32 = 0*3", "expect output u32 = 5", "expect output[2] = 6"]);
    let expect = plan.outputs[0].expect.as_ref().unwrap();
    assert_eq!(expect.known.iter().step_by(4).collect::<Vec<_>>(), [&true, &false, &true]);
    assert_eq!((expect.bytes[0], expect.bytes[8]), (5, 6));
}

#[test]
fn a_default_buffer_has_room_for_its_expect_and_for_every_invocation() {
    assert_eq!(words(&plan(&["expect output u32 = 1*1000"]), "output").len(), 1000);
    assert_eq!(words(&plan(&["dispatch 100 3"]), "input").len(), 1200);
}

#[test]
fn the_other_directives_reach_the_plan() {
    let plan = plan(&[
        "targets ref",
        "targets vulkan,nozero",
        "pass main 2 3",
        "pass main 4",
        "scalar 7 = 2.5",
        "repeat 3",
        "timeout 1.5",
    ]);
    assert_eq!(plan.targets.iter().map(ToString::to_string).collect::<Vec<_>>(), ["ref", "vulkan,nozero"]);
    assert_eq!(plan.job.passes.iter().map(|pass| pass.workgroups).collect::<Vec<_>>(), [[2, 3, 1], [4, 1, 1]]);
    assert_eq!((plan.job.constants[0].key(), plan.job.constants[0].value()), ("7".into(), 2.5));
    assert_eq!((plan.repeat, plan.job.timeout_seconds), (3, 1.5));
    for (rule, tolerance) in [
        ("4ulp", Tolerance::Ulp(4)),
        ("4 ULPs", Tolerance::Ulp(4)),
        ("1e-5", Tolerance::Absolute(1e-5)),
        ("nmse 5e-4", Tolerance::Nmse(5e-4)),
        ("unordered", Tolerance::Unordered),
        ("ignore", Tolerance::Ignore),
    ] {
        assert_eq!(crate::plan(&[&format!("tolerance output {rule}")]).outputs[0].tolerance, Some(tolerance));
    }
}

#[test]
fn a_set_directive_replaces_the_files() {
    let file = text(&["dispatch 2", "buffer input u32 = 1 2", "buffer params.count = 3", "buffer params.offset.x = 1"]);
    let sets = ["dispatch 5", "buffer input u32 = 8", "// kerf: buffer input u32 = 9", "buffer params.count = 4"];
    let plan = try_plan(&file, &sets, &NoFiles).unwrap();
    assert_eq!(plan.job.passes[0].workgroups, [5, 1, 1]);
    assert_eq!(words(&plan, "input"), [8, 9]);
    assert_eq!((floats(&plan, "params")[0], words(&plan, "params")[3]), (1.0, 4));
}

struct OneFile(Vec<u8>);

impl Files for OneFile {
    fn size(&self, _: &str) -> Result<u64, String> {
        Ok(self.0.len() as u64)
    }

    fn read(&self, _: &str, length: u64) -> Result<Vec<u8>, String> {
        Ok(self.0[..length as usize].to_vec())
    }
}

fn npy(dtype: &str, shape: &str, data: &[u8]) -> OneFile {
    let header = format!("{{'descr': '{dtype}', 'fortran_order': False, 'shape': {shape}, }}\n");
    OneFile([b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data].concat())
}

#[test]
fn files_give_their_numbers_or_say_why_not() {
    let read = |name: &str, file: OneFile| {
        let plan = try_plan(&text(&[&format!("buffer input u32 = 9 file(\"{name}\")")]), &[], &file);
        plan.map(|plan| words(&plan, "input")).map_err(|error| error.diagnostic.message)
    };
    let data = [1, 0, 0, 0, 2, 0, 0, 0];
    assert_eq!(read("a // b.bin", OneFile(data.into())), Ok(vec![9, 1, 2]));
    assert_eq!(read("a.npy", npy("<u4", "(1, 2)", &data)), Ok(vec![9, 1, 2]));
    assert_eq!(read("a.npy", npy(">u4", "(2,)", &data)), Ok(vec![9, 1 << 24, 2 << 24]));
    assert!(read("a.npy", npy("<f8", "(1,)", &data)).unwrap_err().contains("holds `<f8`, not u32"));
    assert!(read("a.npy", npy("<u4", "(3,)", &data)).unwrap_err().contains("cut short"));
    assert!(read("a.npy", OneFile(data.into())).unwrap_err().contains("not a NumPy array"));
    assert!(read("a.bin", OneFile(vec![0; 5])).unwrap_err().contains("not a whole number of u32"));
}

#[test]
fn the_entry_is_told_without_the_kernel_only_where_nothing_else_shapes_the_pipeline() {
    let entry = |directives: &[&str]| Case::entry_as_written(text(directives).as_bytes(), &Default::default());
    assert_eq!(entry(&["dispatch 2"]).unwrap(), "");
    assert_eq!(entry(&["entry main"]).unwrap(), "main");
    for others in [&["scalar gain = 2"][..], &["pass main 1"], &["entry a", "entry b"], &["language cuda"], &["typo"]] {
        assert_eq!(entry(others), None, "{others:?}");
    }
}
