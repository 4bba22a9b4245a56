//! `ref` for LLVM IR: the module, rewritten for the host, under LLVM's `lli`. That is native code, so the catalog
//! gives this session only confined workers.

use super::vendor::Failure;
use super::vendor::tool::{Tool, Workshop};
use super::{Device, Driver, Session, Task, search};
use kerf_model::{LLI, Outcome, Route, Stage, Status};
use kerf_protocol::worker::Progress;

const PROGRAM_VARIABLE: &str = "KERF_LLI";
/// The program has no constructors or destructors, and to set their platform up takes a seventh of a short run.
const ARGUMENTS: [&str; 4] = ["-O0", "--lljit-platform=Inactive", "--dlopen=./runtime.so", "host.ll"];
const USUAL_WAVE_SIZE: u32 = 64;

/// The error says what is missing.
pub fn driver() -> Result<Driver, String> {
    if kerf_lli::RUNTIME.is_empty() {
        return Err("ref runs LLVM IR only on Linux with the GNU C library".into());
    }
    let program = search::llvm_program("lli", PROGRAM_VARIABLE)?;
    // A link to it would lead nowhere in the sandbox.
    let program = program.canonicalize().unwrap_or(program);
    let needs = program.ancestors().nth(2).map(|root| search::all(root, &["lib*"])).unwrap_or_default();
    Ok(Driver { library: Some(program), needs, ..Driver::default() })
}

pub struct Lli {
    tool: Tool,
    /// With its version, once that is known.
    name: Option<String>,
}

impl Lli {
    pub fn of(driver: &Driver) -> Option<Self> {
        Some(Self { tool: Tool::new(driver.library.clone()?), name: None })
    }

    fn try_run(&mut self, Task { job, target, progress, .. }: &Task, route: &mut Route) -> Result<Outcome, Failure> {
        if self.name.is_none() {
            let text = self.tool.version_text().map_err(|failure| Failure::unavailable(failure.message))?;
            self.name = Some(format!("{LLI} {}", search::version_in(&text).unwrap_or_default()));
        }
        *route = route.clone().through(self.name.clone().unwrap_or_default(), &[Stage::Compile, Stage::Run], None);
        progress(Progress { stage: Stage::Run, route: route.clone() });
        let wave_size = target.options.subgroup.unwrap_or(USUAL_WAVE_SIZE);
        if ![32, 64].contains(&wave_size) {
            return Err(Failure::unsupported("a wave has 32 or 64 invocations"));
        }
        let rewritten = kerf_lli::rewrite(job, wave_size).map_err(|kerf_lli::Refusal { line, message }| {
            Failure::unsupported(if line == 0 { message } else { format!("line {line}: {message}") })
        })?;
        let workshop = Workshop::with_file("host.ll", rewritten.module.as_bytes())?;
        for (name, bytes) in [("runtime.so", kerf_lli::RUNTIME), (kerf_lli::START_FILE, &rewritten.start)] {
            std::fs::write(workshop.path().join(name), bytes).map_err(Failure::unavailable)?;
        }
        // The kernel may be invalid, or recurse without end. Neither is a vendor's fault or kerf's.
        self.tool.run(&workshop, ARGUMENTS).map_err(|failure| Failure {
            status: if failure.status == Status::Unavailable { failure.status } else { Status::Unsupported },
            message: format!("lli could not run the kernel: {}", failure.message.replace("the compiler", "it")),
            ..failure
        })?;
        let end = workshop.read(&[kerf_lli::END_FILE])?;
        kerf_lli::outcome(job, &rewritten, route.clone(), &end)
            .ok_or_else(|| Failure::unsupported("lli left no result"))
    }
}

impl Session for Lli {
    fn devices(&mut self) -> Vec<Device> {
        Vec::new()
    }

    fn run(&mut self, task: &Task) -> Outcome {
        let mut route = Route::new(task.job.language);
        self.try_run(task, &mut route).unwrap_or_else(|Failure { status, message, log }| {
            let stage = if status == Status::Unavailable { Stage::Start } else { Stage::Run };
            Outcome { log, ..Outcome::failed(route, status, stage, message) }
        })
    }
}
