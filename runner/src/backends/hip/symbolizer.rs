//! Where the instructions of a code object came from, by comgr's symbolizer (`amd_comgr.h`, from version 2.4).

use crate::backends::vendor::Failure;
use crate::backends::vendor::library::{Library, call, text_at};
use crate::backends::vendor::listing::PLACE;
use std::ffi::{c_char, c_int};

const DATA_KIND_EXECUTABLE: c_int = 8;

/// Each handle is a struct of one u64 in the header.
pub struct Symbolizer {
    comgr: Library,
    data: u64,
    handle: u64,
}

type Print = unsafe extern "C" fn(*const c_char, *mut String);

unsafe extern "C" fn print(frames: *const c_char, printed: *mut String) {
    // SAFETY: `printed` is the one that `places` passed, and comgr gives a C string.
    unsafe { *printed = text_at(frames) }
}

impl Symbolizer {
    pub fn new(comgr: Library, image: &[u8]) -> Result<Self, Failure> {
        let mut this = Self { comgr, data: 0, handle: 0 };
        // SAFETY: the types are the header's, and comgr copies the image.
        let is_made = unsafe {
            call!(comgr, "amd_comgr_create_data", DATA_KIND_EXECUTABLE => c_int, &raw mut this.data => *mut u64) == 0
                && call!(comgr, "amd_comgr_set_data", this.data => u64, image.len() => usize, image.as_ptr() => *const u8)
                    == 0
                && call!(comgr, "amd_comgr_create_symbolizer_info", this.data => u64, print => Print, &raw mut this.handle => *mut u64)
                    == 0
        };
        if is_made { Ok(this) } else { Err(Failure::unsupported("comgr cannot read the code's lines")) }
    }

    /// Lines of comment, as nvdisasm writes them.
    pub fn places(&self, address: u64) -> Result<String, Failure> {
        let mut frames = String::new();
        // SAFETY: the types are the header's, and `print` is called before this returns.
        unsafe {
            call!(self.comgr, "amd_comgr_symbolize", self.handle => u64, address => u64, true => bool, &raw mut frames => *mut String);
        }
        // Each is `FUNCTION at FILE:LINE:COLUMN`, from the inside out.
        let place = |frame: &str| {
            let (file, line) = frame.split_once(" at ")?.1.rsplit_once(':')?.0.rsplit_once(':')?;
            Some(format!("  {PLACE}\"{file}\", line {line}\n"))
        };
        Ok(frames.lines().filter_map(place).collect())
    }

    fn release(&self) -> Result<(), Failure> {
        // SAFETY: the types are the header's, and the handles are not used again.
        unsafe {
            if self.handle != 0 {
                call!(self.comgr, "amd_comgr_destroy_symbolizer_info", self.handle => u64);
            }
            if self.data != 0 {
                call!(self.comgr, "amd_comgr_release_data", self.data => u64);
            }
        }
        Ok(())
    }
}

impl Drop for Symbolizer {
    fn drop(&mut self) {
        let _ = self.release();
    }
}
