//! What a case may do on this machine. One from a link is someone else's program.

use crate::flags;
use crate::worker::ask_naga;
use crate::worker::{Launcher, Order, Sandbox, Work};
use kerf_case::{CompiledGlsl, GlslCompiler, GlslError, GlslRequest};
use kerf_model::{Language, TargetKind, TargetSpec};
use kerf_translate::{EmitError, NAGA};

pub const ONLY_REF: &str = "a link is someone else's program, so only `ref` runs it; read the case, and add `--trust`";
pub const NOT_EVEN_REF: &str =
    "a link is someone else's program, and even `ref` runs LLVM IR as native code; read the case, and add `--trust`";

/// For each confined worker, as under `kerf serve`.
pub const USUAL_MEMORY_GIB: u64 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trust {
    /// The user's own case, or a socket's, which the server looks after.
    Own,
    /// A link, with `--trust`.
    Granted,
    Withheld,
}

pub fn what_is_withheld(language: Language) -> &'static str {
    if language == Language::Llvm { NOT_EVEN_REF } else { ONLY_REF }
}

impl Trust {
    /// Why the target must not run a kernel in that language.
    pub fn objection(self, target: &TargetSpec, language: Language) -> Option<&'static str> {
        let is_interpreter = target.kind == TargetKind::Ref && target.runner.is_none() && language != Language::Llvm;
        (self == Self::Withheld && !is_interpreter).then_some(what_is_withheld(language))
    }

    /// For a target that the case names. One from the command line is the user's own.
    pub fn check_flags(self, target: &TargetSpec) -> Result<(), String> {
        let mut held = target.options.flags.iter().filter(|_| self == Self::Granted);
        held.try_for_each(|flag| flags::check(flag))
            .map_err(|cause| format!("{cause}; a link cannot ask for it, but your own `--target` can"))
    }

    /// Where it can be done, a link's workers are confined like a socket's.
    pub async fn launcher(self) -> Launcher {
        if self != Self::Granted {
            return Launcher::default();
        }
        let sandbox = Sandbox::find(USUAL_MEMORY_GIB << 30).await;
        if let Err(why) = &sandbox {
            anstream::eprintln!("warning: the link's case runs unconfined, since {why}");
        }
        Launcher { sandbox: sandbox.ok() }
    }
}

/// Stands in for glslang, as it does in the page, while a link is not trusted.
pub struct NagaGlsl;

impl GlslCompiler for NagaGlsl {
    fn compile(&self, request: &GlslRequest) -> Result<CompiledGlsl, GlslError> {
        let order =
            Order::CompileGlsl { source: request.source.into(), spirv_minor_version: request.spirv_minor_version };
        // A case cannot await, and this thread's runtime cannot be entered again.
        let ask = || crate::runtime()?.block_on(ask_naga(&order));
        let cause = match std::thread::scope(|scope| scope.spawn(ask).join()) {
            Ok(Ok(Work::Emitted(spirv))) => return Ok(CompiledGlsl { spirv, compiler: NAGA.into() }),
            Ok(Ok(Work::NotEmitted(EmitError::Read(why)))) => why.message.lines().next().unwrap_or_default().into(),
            Ok(Ok(Work::Outcome(outcome))) => outcome.message.unwrap_or_default(),
            _ => "its worker did not start".into(),
        };
        Err(GlslError::Unavailable(format!(
            "{NAGA} cannot compile this GLSL ({cause}); add `--trust`, and glslang will"
        )))
    }
}
