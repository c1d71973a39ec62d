//! From CUDA C++ to a binary for one architecture, through NVRTC.

use std::ffi::{CStr, CString};

use cudarc::nvrtc::result::{self, NvrtcError};
use cudarc::nvrtc::sys;

use super::GpuError;

/// The first four keep the bits of the CPU.
const OPTIONS: [&str; 6] =
    ["--fmad=false", "--ftz=false", "--prec-div=true", "--prec-sqrt=true", "--std=c++17", "--disable-warnings"];

pub struct Compiler {
    pub version: [i32; 2],
}

impl Compiler {
    /// cudarc, as built for CUDA 13, looks for the libraries of 13 and of 12.
    pub fn find() -> Result<Self, GpuError> {
        let [mut major, mut minor] = [0; 2];
        // SAFETY: the call is made only if the library is there. cudarc would panic otherwise.
        unsafe { sys::is_culib_present().then(|| sys::nvrtcVersion(&raw mut major, &raw mut minor)) };
        ([major, minor] >= [12, 1]).then_some(Self { version: [major, minor] }).ok_or(GpuError::NoCompiler)
    }

    /// Everything but the source that the binary depends on.
    pub fn describe(&self, architecture: &str) -> String {
        format!("NVRTC {}.{} {}", self.version[0], self.version[1], options(architecture).join(" "))
    }

    pub fn compile(&self, source: &str, architecture: &str) -> Result<Vec<u8>, GpuError> {
        let refused = |NvrtcError(code), log: &str| GpuError::Refused(format!("NVRTC gave {code:?}\n{log}"));
        let source = CString::new(source).expect("generated text has no zero byte");
        let program = result::create_program(&source, Some(c"foehn.cu")).map_err(|error| refused(error, ""))?;
        // SAFETY: the program and its source live until it is destroyed, and the buffer has the size that NVRTC asks for.
        unsafe {
            let binary = result::compile_program(program, &options(architecture)).and_then(|()| {
                let mut size = 0;
                sys::nvrtcGetCUBINSize(program, &raw mut size).result()?;
                let mut binary = vec![0u8; size];
                sys::nvrtcGetCUBIN(program, binary.as_mut_ptr().cast()).result().map(|()| binary)
            });
            let binary = binary.map_err(|error| {
                let log = result::get_program_log(program).ok().filter(|log| !log.is_empty());
                refused(
                    error,
                    &log.map(|log| CStr::from_ptr(log.as_ptr()).to_string_lossy().into_owned()).unwrap_or_default(),
                )
            });
            _ = result::destroy_program(program);
            binary
        }
    }
}

fn options(architecture: &str) -> Vec<String> {
    OPTIONS.into_iter().map(String::from).chain([format!("--gpu-architecture={architecture}")]).collect()
}
