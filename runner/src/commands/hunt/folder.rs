//! A hunt's folder: each group's case and report, and the state that `--resume` reads.

use crate::output::save::write_atomically;
use anyhow::{Context, Result, anyhow, bail, ensure};
use kerf_hunt::{Group, LANGUAGES, State, Unfinished};
use std::cell::RefCell;
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

const STATE: &str = "hunt.json";

pub struct Folder {
    root: PathBuf,
    /// The files of unfinished reductions, as the stored state names them.
    unfinished: RefCell<Vec<PathBuf>>,
    _lock: File,
}

impl Folder {
    pub fn open(root: PathBuf) -> Result<Self> {
        let lock = fs::create_dir_all(&root).and_then(|()| File::create(root.join(".hunt.lock")));
        let lock = lock.with_context(|| format!("cannot write into {}", root.display()))?;
        // Some shared file systems have no locks, and that is no reason not to hunt.
        ensure!(!matches!(lock.try_lock(), Err(TryLockError::WouldBlock)), "a hunt is running in {}", root.display());
        Ok(Self { root, unfinished: RefCell::default(), _lock: lock })
    }

    pub fn earlier(&self, resumes: bool) -> Result<Option<State>> {
        let path = self.root.join(STATE);
        if !path.exists() {
            return Ok(None);
        } else if !resumes {
            bail!("{} has a hunt already; `--resume` goes on with it, or choose another folder", self.root.display());
        }
        let bytes = fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
        let state = State::from_json(&kerf_case::decode(&bytes)).map_err(|why| anyhow!("{}: {why}", path.display()))?;
        self.unfinished.replace(state.unfinished().map(|(kernel, it)| self.unfinished(kernel, it)).collect());
        Ok(Some(state))
    }

    pub fn save(&self, state: &State) -> Result<()> {
        write_atomically(&self.root.join(STATE), state.to_json().as_bytes())?;
        let mut paths = Vec::new();
        for (kernel, finding) in state.unfinished() {
            paths.push(self.unfinished(kernel, finding));
            write(&paths[paths.len() - 1], &finding.case)?;
        }
        for done in self.unfinished.replace(paths.clone()).iter().filter(|path| !paths.contains(path)) {
            // The user may have taken it, and the folder goes only if it is empty.
            let _ = fs::remove_file(done).and_then(|()| fs::remove_dir(done.parent().unwrap_or(done)));
        }
        Ok(())
    }

    pub fn is_taken(&self, name: &str) -> bool {
        let mut extensions = LANGUAGES.map(kerf_case::text_extension).into_iter().chain(["md"]);
        extensions.any(|extension| self.root.join(format!("{name}.{extension}")).symlink_metadata().is_ok())
    }

    pub fn case(&self, group: &Group) -> PathBuf {
        self.root.join(group.file_name())
    }

    pub fn report(&self, group: &Group) -> PathBuf {
        self.case(group).with_extension("md")
    }

    pub fn duplicate(&self, group: &Group, kernel: u64) -> PathBuf {
        let extension = kerf_case::text_extension(group.likeness.language);
        self.root.join("duplicates").join(format!("{}.{kernel}.{extension}", group.name))
    }

    pub fn unfinished(&self, kernel: u64, finding: &Unfinished) -> PathBuf {
        self.root.join("unfinished").join(format!("kernel-{kernel}.{}", kerf_case::text_extension(finding.language)))
    }
}

pub fn write(path: &Path, text: &str) -> Result<()> {
    path.parent().map(fs::create_dir_all).transpose().with_context(|| format!("cannot write {}", path.display()))?;
    write_atomically(path, text.as_bytes())
}
