//! The data behind `file("...")` and `#include`.

use kerf_model::{Scalar, limits};
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};

/// Where a case's files come from. Errors are shown to the user.
pub trait Files {
    fn size(&self, name: &str) -> Result<u64, String>;
    /// The file's first `length` bytes.
    fn read(&self, name: &str, length: u64) -> Result<Vec<u8>, String>;

    /// A header's bytes, or `None` if there is no such file.
    fn header(&self, name: &str) -> Result<Option<Vec<u8>>, String> {
        let size = match self.size(name) {
            Err(_) if !self.are_withheld() => return Ok(None),
            size => size?,
        };
        limits::SOURCE_BYTES.check(size)?;
        self.read(name, size).map(Some)
    }

    /// Whether the case is someone else's, and must not send a compiler to this machine's files either.
    fn are_withheld(&self) -> bool {
        false
    }
}

/// For a case that does not come from this machine's disk.
pub struct NoFiles;

impl Files for NoFiles {
    fn size(&self, _: &str) -> Result<u64, String> {
        Err("`file()` works only on the command line".into())
    }

    fn read(&self, name: &str, _: u64) -> Result<Vec<u8>, String> {
        self.size(name).map(|_| Vec::new())
    }

    fn header(&self, _: &str) -> Result<Option<Vec<u8>>, String> {
        Err("this case has no files beside it; paste the header in, or let `kerf init -I FOLDER` do it".into())
    }
}

/// A file of numbers of one type: NumPy's `.npy`, or else raw little-endian bytes.
pub struct Array {
    pub count: u64,
    name: String,
    scalar: Scalar,
    header_size: u64,
    big_endian: bool,
    bytes: Vec<u8>,
}

impl Array {
    /// Finds out how many values there are, without reading them.
    pub fn open(name: &str, scalar: Scalar, files: &dyn Files) -> Result<Self, String> {
        let (size, width) = (files.size(name)?, scalar.size() as u64);
        let mut array = Self {
            count: size / width,
            name: name.into(),
            scalar,
            header_size: 0,
            big_endian: false,
            bytes: Vec::new(),
        };
        if name.to_ascii_lowercase().ends_with(".npy") {
            array.read_header(size, files).map_err(|cause| format!("`{name}` {cause}"))?;
        } else if size % width != 0 {
            return Err(format!("`{name}` has {size} bytes, which is not a whole number of {scalar}"));
        }
        Ok(array)
    }

    fn read_header(&mut self, size: u64, files: &dyn Files) -> Result<(), String> {
        const LONGEST_HEADER: u64 = 1 << 16;
        let start = files.read(&self.name, size.min(LONGEST_HEADER))?;
        let mut data = &start[..];
        let header = NpyHeader::from_reader(&mut data).map_err(|error| format!("is not a NumPy array: {error}"))?;
        let DType::Plain(dtype) = header.dtype() else {
            return Err("holds records, not plain numbers".into());
        };
        let kind = match self.scalar {
            scalar if scalar.is_float() => TypeChar::Float,
            scalar if scalar.is_signed_integer() => TypeChar::Int,
            _ => TypeChar::Uint,
        };
        if dtype.type_char() != kind || dtype.size_field() != self.scalar.size() as u64 {
            return Err(format!("holds `{dtype}`, not {}; convert it with `astype`", self.scalar));
        }
        if header.order() == Order::Fortran && header.shape().len() > 1 {
            return Err("is in Fortran order; save it with `ascontiguousarray`".into());
        }
        self.header_size = (start.len() - data.len()) as u64;
        self.big_endian = dtype.endianness() == Endianness::Big;
        self.count = header.shape().iter().fold(1, |count: u64, &length| count.saturating_mul(length));
        if self.count > (size - self.header_size) / self.scalar.size() as u64 {
            return Err("is cut short".into());
        }
        Ok(())
    }

    pub fn load(&mut self, files: &dyn Files) -> Result<(), String> {
        let length = self.header_size + self.count * self.scalar.size() as u64;
        self.bytes = files.read(&self.name, length)?;
        if self.bytes.len() as u64 == length {
            Ok(())
        } else {
            Err(format!("`{}` changed while it was read", self.name))
        }
    }

    pub fn value(&self, index: u64) -> u64 {
        let offset = self.header_size as usize + index as usize * self.scalar.size();
        let bits = self.scalar.read(&self.bytes, offset).expect("the array is loaded");
        if self.big_endian { bits.swap_bytes() >> (64 - 8 * self.scalar.size()) } else { bits }
    }
}
