//! A hunt's folder: each group's case and report, and the state that `--resume` reads.

use crate::output::save::write_atomically;
use anyhow::{Context, Result, anyhow, bail, ensure};
use kerf_hunt::{Group, LANGUAGES, State};
use std::cell::RefCell;
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

pub const STATE: &str = "hunt.json";

const LOCK: &str = ".hunt.lock";
const DUPLICATES: &str = "duplicates";
const UNFINISHED: &str = "unfinished";

/// Whether it is one of the folders in which a hunt keeps what it has not reported.
pub fn is_sideline(path: &Path) -> bool {
    (path.ends_with(DUPLICATES) || path.ends_with(UNFINISHED)) && path.with_file_name(STATE).is_file()
}

pub fn read_state(path: &Path) -> Result<State> {
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    State::from_json(&kerf_case::decode(&bytes)).map_err(|why| anyhow!("{}: {why}", path.display()))
}

pub struct Folder {
    root: PathBuf,
    /// The files of unfinished reductions, with what this hunt has written into them.
    unfinished: RefCell<Vec<(PathBuf, String)>>,
    /// The folders that were made for this hunt, the innermost first.
    made: Vec<PathBuf>,
    _lock: File,
}

impl Folder {
    pub fn open(root: PathBuf) -> Result<Self> {
        let made = root.ancestors().take_while(|it| !it.exists()).map(Into::into).collect();
        let lock = fs::create_dir_all(&root).and_then(|()| File::create(root.join(LOCK)));
        let lock = lock.with_context(|| format!("cannot write into {}", root.display()))?;
        // Some shared file systems have no locks, and that is no reason not to hunt.
        ensure!(!matches!(lock.try_lock(), Err(TryLockError::WouldBlock)), "a hunt is running in {}", root.display());
        Ok(Self { root, unfinished: RefCell::default(), made, _lock: lock })
    }

    pub fn earlier(&self, resumes: bool) -> Result<Option<State>> {
        let path = self.root.join(STATE);
        if !path.exists() {
            return Ok(None);
        } else if !resumes {
            bail!("{} has a hunt already; `--resume` goes on with it, or choose another folder", self.root.display());
        }
        let state = read_state(&path)?;
        self.unfinished.replace(self.unfinished_files(&state));
        Ok(Some(state))
    }

    fn unfinished_files(&self, state: &State) -> Vec<(PathBuf, String)> {
        state.unfinished().map(|(kernel, it)| (self.unfinished(kernel, it), it.case.clone())).collect()
    }

    /// A file that the user has edited is neither replaced nor removed.
    pub fn save(&self, state: &State) -> Result<()> {
        write_atomically(&self.root.join(STATE), state.to_json().as_bytes())?;
        let files = self.unfinished_files(state);
        for (path, case) in self.unfinished.replace(files.clone()).into_iter().filter(|it| !files.contains(it)) {
            if fs::read(&path).is_ok_and(|bytes| bytes == case.as_bytes()) {
                // The folder goes only if it is empty.
                let _ = fs::remove_file(&path).and_then(|()| fs::remove_dir(self.root.join(UNFINISHED)));
            }
        }
        files.iter().filter(|(path, _)| !path.exists()).try_for_each(|(path, case)| write(path, case))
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
        self.root.join(DUPLICATES).join(format!("{}.{kernel}.{extension}", group.name))
    }

    pub fn unfinished(&self, kernel: u64, finding: &Group) -> PathBuf {
        self.root
            .join(UNFINISHED)
            .join(format!("kernel-{kernel}.{}", kerf_case::text_extension(finding.likeness.language)))
    }
}

impl Drop for Folder {
    /// A hunt that never began leaves nothing behind.
    fn drop(&mut self) {
        if !self.root.join(STATE).exists() {
            let _ = fs::remove_file(self.root.join(LOCK)).and_then(|()| self.made.iter().try_for_each(fs::remove_dir));
        }
    }
}

pub fn write(path: &Path, text: &str) -> Result<()> {
    path.parent().map(fs::create_dir_all).transpose().with_context(|| format!("cannot write {}", path.display()))?;
    write_atomically(path, text.as_bytes())
}
