//! ptxas, which makes a cubin of PTX and tells what each kernel takes.

use crate::backends::vendor::Failure;
use crate::backends::vendor::tool::{Tool, Workshop};
use crate::backends::{Task, search};
use kerf_model::{Resources, Route};

pub struct Ptxas {
    tool: Tool,
    /// With its version.
    name: String,
}

impl Ptxas {
    pub fn new(tool: Tool) -> Result<Self, Failure> {
        let text = tool.version_text()?;
        let version = text.split(", V").nth(1).and_then(search::version_in).unwrap_or_default();
        Ok(Self { tool, name: format!("ptxas {version}") })
    }

    pub fn add_to(&self, task: &Task, route: Route) -> Result<Route, Failure> {
        let architecture = task.architecture()?;
        let mut options = vec![format!("--gpu-name={architecture}"), "-v".into()];
        options.extend(task.target.options.optimisation.map(|level| format!("-O{level}")));
        Ok(task.compiled_by(route, &self.name, options, Some(&architecture)))
    }

    /// The cubin and the log.
    pub fn assemble(&self, ptx: &str, options: &[String]) -> Result<(Vec<u8>, String), Failure> {
        let workshop = Workshop::with_file("kernel.ptx", ptx.as_bytes())?;
        let arguments = options.iter().map(String::as_str).chain(["kernel.ptx", "-o", "kernel.cubin"]);
        let log = self.tool.run(&workshop, arguments)?.log();
        Ok((workshop.read(&["kernel.cubin"])?, log))
    }
}

/// From what `ptxas -v` prints of one kernel.
pub fn resources_in(log: &str, symbol: &str) -> Option<Resources> {
    let own = log.split_once(&format!("Compiling entry function '{symbol}'"))?.1.split("Compiling entry").next()?;
    let before = |unit: &str| own.split_once(unit)?.0.rsplit(' ').next()?.parse().ok();
    Some(Resources {
        entry: symbol.into(),
        registers: before(" registers"),
        scratch_bytes: before(" bytes cumulative stack size").or(before(" bytes stack frame")),
        shared_bytes: before(" bytes smem").or(Some(0)),
    })
}
