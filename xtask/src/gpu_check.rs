//! A folder to carry to a machine with a GPU: kerf, every case, the compilers and a script.

use crate::{folders, toolchains};
use anyhow::Result;
use xshell::{Shell, cmd};

/// A GPU's driver has no compiler for CUDA or HIP C.
const COMPILERS: [&str; 2] = ["cuda-12.9", "hip-6.3"];

/// Without `with_compilers`, the folder relies on that machine's own toolkits.
pub fn build(shell: &Shell, with_compilers: bool) -> Result<()> {
    let target = folders::target(shell);
    let folder = target.join("gpu-check");
    cmd!(shell, "cargo build --locked").run()?;
    shell.remove_path(&folder)?;
    let bundled = shell.create_dir(folder.join("toolchains"))?;
    cmd!(shell, "strip {target}/debug/kerf -o {folder}/kerf").run()?;
    shell.copy_file("xtask/gpu-check.sh", folder.join("run"))?;
    for group in shell.read_dir("cases")? {
        for case in shell.read_dir(group)? {
            // Without its own targets, a case runs on every device that can take it.
            let text = shell.read_file(&case)?.replace("kerf: targets", "usually on");
            shell.write_file(folder.join(case.strip_prefix(shell.current_dir())?), text)?;
        }
    }
    // The GLSL cases need it, and it needs only the C++ library.
    if let Ok(glslang) = which::which("glslangValidator") {
        shell.copy_file(glslang, shell.create_dir(folder.join("bin"))?)?;
    }
    if with_compilers {
        toolchains::install_named(shell, &COMPILERS.map(String::from))?;
        let installed = toolchains::folder()?;
        COMPILERS.iter().try_for_each(|name| cmd!(shell, "cp -a {installed}/{name} {bundled}").run())?;
    }
    println!("Copy {} to the machine, and start `run` in it.", folder.display());
    Ok(())
}
