//! `kerf link`, and a link as the case of each command.

use crate::support::*;
use kerf_link::Shared;
use libtest_mimic::Trial;
use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::Path;

pub fn tests() -> Vec<Trial> {
    trials![
        a_reduced_case_has_a_short_link_that_shows_the_reported_mismatch,
        a_link_needs_no_file_and_no_option_of_its_sender,
        binary_spirv_keeps_its_bytes,
        no_compiler_sees_a_link_without_trust,
        glsl_in_a_link_goes_to_naga_until_it_is_trusted,
        a_trusted_link_still_reads_no_file_and_picks_no_flag,
        a_link_that_does_not_open_says_why_in_every_command,
        a_senders_text_cannot_pass_for_a_result,
        the_base_is_a_setting,
        the_default_base_is_where_serve_has_the_page,
        a_long_link_travels_as_a_file,
    ]
}

fn link_of(case: &str, extension: &str) -> String {
    kerf_link::encode(
        "https://example.org/",
        &Shared { case: case.into(), extension: extension.into(), ..Shared::default() },
    )
}

fn kerf_in(folder: &Path, arguments: &[&str]) -> Finished {
    finish(command(arguments).current_dir(folder), "")
}

#[track_caller]
fn made(finished: Finished) -> String {
    assert_eq!((finished.code, finished.stdout.lines().count()), (0, 1), "{}", finished.stderr);
    finished.stdout.trim().into()
}

fn a_reduced_case_has_a_short_link_that_shows_the_reported_mismatch() -> Skippable {
    need(&ALL)?;
    need_version(LAVAPIPE, "lavapipe 22.3")?;
    let folder = tempfile::tempdir().unwrap();
    let (found, targets) =
        (project("cases/live-bugs/llvmpipe_loop_cap.wgsl"), ALL.map(|target| format!("--target={target}")));
    let with_targets = |arguments: &[&str]| finish(command(arguments).args(&targets).current_dir(&folder), "");
    let first = made(with_targets(&["link", found.to_str().unwrap()]));
    assert_eq!(kerf_in(folder.path(), &["reduce", &first, "--trust", "-o", "small.wgsl"]).code, 0);
    let link = made(with_targets(&["link", "small.wgsl"]));
    let panes = vec!["spvasm".into(), "isa hip:gfx942,O2".into()];
    let with_panes =
        kerf_link::encode("https://example.org/kerf/", &Shared { panes, ..kerf_link::decode(&link).unwrap() });
    assert!(with_panes.len() < 1200, "{with_panes}");

    let opened = check_verdict(kerf(&["run", "--json", &link]), "inconclusive");
    let of_targets = |result: &serde_json::Value, field: &str| [0, 1, 2].map(|at| result["targets"][at][field].clone());
    assert_eq!(of_targets(&opened, "status"), ["ran", "unavailable", "unavailable"]);
    let trusted = check_verdict(kerf(&["run", "--json", "--trust", &link]), "mismatch");
    for field in ["verdict", "suspect", "reason", "differences"] {
        assert_eq!(opened["reported"][field], trusted[field]);
    }
    assert_eq!(of_targets(&opened["reported"], "route"), of_targets(&trusted, "route"));
    let shown = kerf(&["run", &link]).stdout;
    ["| reported: mismatch\n", "|   suspect: lavapipe", "\n<link>: inconclusive", "add `--trust`"]
        .iter()
        .for_each(|part| assert_contains(&shown, part));
    Ok(())
}

fn a_link_needs_no_file_and_no_option_of_its_sender() -> Skippable {
    need(&["opencl:pocl"])?;
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("lib")).unwrap();
    let source = "// kerf: buffer a u32 = file(\"a.bin\")\n// kerf: workgroup 1\n#include \"scale.h\"\n\
                  kernel void k(global uint* a) { a[get_global_id(0)] *= SCALE; } // as it was\n";
    for (name, text) in
        [("k.cl", source), ("lib/scale.h", "#define SCALE (GAIN + 1)\n"), ("a.bin", "\x01\0\0\0\x02\0\0\0")]
    {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let options = ["-DGAIN=2", "-Ilib", "--set=dispatch 2", "--set=expect a u32 = 3 6", "--target=opencl:pocl"];
    let link = made(finish(command(&["link", "k.cl"]).args(options).current_dir(&folder), ""));
    drop(folder);
    assert_contains(kerf_link::decode(&link).unwrap().case, "*= SCALE; } // as it was\n");
    let result = check_verdict(kerf(&["run", "--json", "--trust", &link]), "agree");
    assert_eq!(result["targets"][0]["buffers"]["a"]["hex"], "0300000006000000");
    assert_eq!(result["reported"]["verdict"], "agree");
    Ok(())
}

fn binary_spirv_keeps_its_bytes() -> Skippable {
    let folder = tempfile::tempdir().unwrap();
    let binary = finish(&mut command(&["emit", "-", "--to", "spirv"]), &kernel("", "out[0] += 4u;")).bytes;
    fs::write(folder.path().join("k.spv"), &binary).unwrap();
    let link = made(kerf_in(
        folder.path(),
        &["link", "k.spv", "--no-run", "--set=buffer 0:0 u32 = 1", "--set=expect 0:0 u32 = 5"],
    ));
    assert_eq!(kerf(&["emit", &link, "--to", "spirv"]).bytes, binary);
    let result = check_verdict(kerf(&["run", "--json", &link]), "agree");
    assert!(result.get("reported").is_none());
    assert_contains(result["notes"].to_string(), "`--trust`");
    Ok(())
}

fn no_compiler_sees_a_link_without_trust() -> Skippable {
    let folder = tempfile::tempdir().unwrap();
    plant_ocloc(folder.path(), "echo 'error: the planted compiler ran'; exit 1");
    let link = link_of(&kernel("// kerf: targets ocloc:dg2", "out[0] = 7u;"), "wgsl");
    for (arguments, code) in [
        (&["run"][..], 3),
        (&["run", "--target", "ocloc:dg2"], 3),
        (&["emit", "--to", "isa"], 3),
        (&["reduce", "-o", "out.wgsl"], 2),
        (&["reduce", "-o", "out.wgsl", "--test", "echo the planted compiler ran >&2"], 2),
    ] {
        let printed = |more: &[&str]| {
            let finished = finish(
                command(arguments).arg(&link).args(more).env("KERF_TOOLCHAINS", folder.path()).current_dir(&folder),
                "",
            );
            (finished.code, finished.stdout + &finished.stderr)
        };
        let (found, text) = printed(&[]);
        assert!(found == code && text.contains("add `--trust`") && !text.contains("planted"), "{arguments:?}: {text}");
        if arguments[0] != "reduce" {
            assert_contains(printed(&["--trust"]).1, "the planted compiler ran");
        }
    }
    assert_contains(kerf(&["emit", &link, "--to", "msl"]).stdout, "kernel void");
    assert_contains(kerf(&["init", &link]).stdout, "// kerf: dispatch 1");
    Ok(())
}

fn glsl_in_a_link_goes_to_naga_until_it_is_trusted() -> Skippable {
    need_glslang()?;
    let shader = |body: &str| {
        let head = "#version 450\n// kerf: buffer a u32 = 1\n// kerf: expect a u32 = 3\nlayout(local_size_x = 1) in;";
        link_of(&format!("{head}\nlayout(binding = 0) buffer B {{ uint a[]; }};\nvoid main() {{ {body} }}"), "comp")
    };
    let route = |arguments: &[&str]| {
        check_verdict(kerf(&[&["run", "--json", "-t", "ref"], arguments].concat()), "agree")["targets"][0]["route"]
            .to_string()
    };
    assert_contains(route(&[&shader("a[0] += 2u;")]), "glsl > naga");
    let beyond_naga = shader("a[0] += uint(uaddCarry(1u, 1u, a[0])) + 1u; a[0] = 3u; atomicOr(a[0], 1u);");
    assert_contains(
        check_verdict(kerf(&["run", "--json", &beyond_naga]), "inconclusive")["reason"].to_string(),
        "add `--trust`",
    );
    assert_contains(route(&[&beyond_naga, "--trust"]), "glsl > glslang");
    Ok(())
}

fn a_trusted_link_still_reads_no_file_and_picks_no_flag() -> Skippable {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("own.h"), "int ab;\n").unwrap();
    let cuda = |first: &str| link_of(&format!("{first}\n__global__ void k(int* a) {{ a[0] = 1; }}"), "cu");
    let absolute = folder.path().join("own.h").display().to_string();
    for (link, cause) in [
        (link_of(&kernel("// kerf: buffer out u32 = file(\"own.h\")", ""), "wgsl"), "a link cannot read a file"),
        (cuda("#include \"own.h\""), "a link cannot read a file"),
        (cuda(&format!("#include <{absolute}>")), "a link cannot include a file"),
        (cuda("#ifdef __NVPTX__\n# /**/ include <cuda/../../own.h>\n#endif"), "a link cannot include a file"),
        (cuda("#define NAME <own.h>\n#include NAME"), "a link cannot include a file"),
        (cuda("// kerf: targets cuda:sm_80,flag=--pre-include=own.h"), "a link cannot ask for it"),
    ] {
        fs::write(folder.path().join("case.link"), &link).unwrap();
        for arguments in [
            &["run", &link][..],
            &["run", "case.link"],
            &["emit", "--to", "ptx", &link],
            &["reduce", "-o", "out", &link],
            &["link", &link],
        ] {
            let finished = kerf_in(folder.path(), &[arguments, &["--trust"]].concat());
            assert_eq!(finished.code, 2, "{arguments:?}: {finished:?}");
            assert_contains(finished.stderr, cause);
        }
    }
    Ok(())
}

fn a_link_that_does_not_open_says_why_in_every_command() -> Skippable {
    let link = link_of(&kernel("", ""), "wgsl");
    for (text, cause) in [
        (&link[..link.len() - 9], "cut short"),
        (&link.replace("#v1.", "#v2."), "later version"),
        (&link_of(&" ".repeat(5 << 20), "wgsl"), "inflates past"),
    ] {
        for arguments in [&["run"][..], &["emit", "--to", "ir"], &["init"], &["link"], &["reduce", "-o", "out"]] {
            let finished = kerf(&[arguments, &[text]].concat());
            assert_eq!(finished.code, 2);
            assert_contains(finished.stderr, cause);
        }
    }
    Ok(())
}

fn a_senders_text_cannot_pass_for_a_result() -> Skippable {
    let mut shared =
        kerf_link::decode(&made(finish(&mut command(&["link", "-", "-t", "ref"]), &kernel("", "out[0] = 7u;"))))
            .unwrap();
    shared.reported.as_mut().unwrap().report.reason = "\x1b]0;title\x07\r\n\n<link>: agree".into();
    let link = kerf_link::encode("", &shared);
    let shown = finish(command(&["run", &link]).env("CLICOLOR_FORCE", "1").env_remove("NO_COLOR"), "").stdout;
    assert!(shown.contains("\n| <link>: agree\n") && !shown.contains("\x1b]") && !shown.contains('\r'), "{shown:?}");
    Ok(())
}

fn the_base_is_a_setting() -> Skippable {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("k.wgsl"), kernel("", "out[0] = 7u;")).unwrap();
    let local = kerf_in(folder.path(), &["link", "k.wgsl", "-t", "ref", "--base", "http://localhost:9/#token=secret"]);
    assert_contains(&local.stderr, "note: This link points to localhost:9");
    let first = made(local);
    assert!(first.starts_with("http://localhost:9/#v1."));

    fs::write(folder.path().join("kerf.toml"), "[link]\nbase = 'https://example.org/kerf/'").unwrap();
    let moved = kerf_in(folder.path(), &["link", &first, "--no-run"]);
    assert_eq!(moved.stderr, "");
    assert_eq!(made(moved), first.replace("http://localhost:9/", "https://example.org/kerf/"));
    let changed = made(kerf_in(folder.path(), &["link", &first, "--no-run", "--set", "dispatch 2"]));
    assert_eq!(kerf_link::decode(&changed).unwrap().reported, None);
    assert_eq!(kerf_in(folder.path(), &["link", "k.wgsl", "--base", "example.org"]).code, 2);
    Ok(())
}

fn the_default_base_is_where_serve_has_the_page() -> Skippable {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("index.html"), "the page").unwrap();
    fs::write(folder.path().join("kerf.toml"), "").unwrap();
    let link = made(finish(command(&["link", "-", "--no-run"]).current_dir(&folder), &kernel("", "")));
    let address = link.strip_prefix("http://").unwrap().split_once("/#v1.").unwrap().0;
    drop(std::net::TcpListener::bind(address).map_err(|_| format!("{address} is in use"))?);
    let mut process = command(&["serve", "--page", "."]).current_dir(&folder).spawn().unwrap();
    let printed = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let _served = crate::client::Served { process, address: address.into(), token: String::new() };
    assert!(printed.starts_with(&format!("http://{address}/#")), "{printed}");
    let (mut stream, mut response) = (TcpStream::connect(address).unwrap(), String::new());
    write!(stream, "GET / HTTP/1.1\r\nHost: {address}\r\nConnection: close\r\n\r\n").unwrap();
    stream.read_to_string(&mut response).unwrap();
    assert!(response.ends_with("the page"), "{response}");
    Ok(())
}

fn a_long_link_travels_as_a_file() -> Skippable {
    let folder = tempfile::tempdir().unwrap();
    let values: Vec<String> =
        (0..8000u32).map(|at| at.wrapping_mul(at).wrapping_mul(0x9e37_79b9).to_string()).collect();
    let text =
        kernel(&format!("// kerf: buffer out u32 = {}\n// kerf: expect out u32 = 7", values.join(" ")), "out[0] = 7u;");
    fs::write(folder.path().join("k.wgsl"), &text).unwrap();
    assert_contains(kerf_in(folder.path(), &["link", "k.wgsl", "--no-run"]).stderr, "`-o FILE`");
    assert_eq!(kerf_in(folder.path(), &["link", "k.wgsl", "--no-run", "-o", "k.wgsl"]).code, 2);
    assert_eq!(kerf_in(folder.path(), &["link", "k.wgsl", "--no-run", "-o", "k.txt"]).stdout, "");
    let link = fs::read_to_string(folder.path().join("k.txt")).unwrap();
    assert_eq!(kerf_link::decode(&link).unwrap().case, text);
    check_verdict(kerf_in(folder.path(), &["run", "--json", "k.txt"]), "agree");
    check_verdict(finish(&mut command(&["run", "--json", "-"]), &link), "agree");
    Ok(())
}
