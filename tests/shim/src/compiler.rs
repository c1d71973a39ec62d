//! NVRTC's functions. The real one compiles each text, and then g++ does. The binary that the caller gets is g++'s.

use std::ffi::{CStr, CString, c_char, c_void};
use std::process::Command;
use std::ptr::{null, null_mut};
use std::sync::LazyLock;

use libloading::Library;

use crate::{SUCCESS, Status};

const DOES_NOT_COMPILE: Status = 6;
/// Undefined behaviour stops the process. Memory that no kernel has written may hold any `bool`.
const FLAGS: &str = "-std=c++17 -shared -fPIC -nostdinc -w -ffp-contract=off -fno-exceptions -fno-gnu-unique -Wl,-Bsymbolic \
                     -fsanitize=undefined,float-cast-overflow -fno-sanitize=bool,null,alignment,pointer-overflow,vptr \
                     -fsanitize-undefined-trap-on-error -nodefaultlibs -lm -lc -lgcc";

static REAL: LazyLock<Option<Library>> = LazyLock::new(|| {
    let path = std::env::var_os("SHIM_NVRTC").filter(|path| !path.is_empty())?;
    Some(unsafe { Library::new(path) }.expect("SHIM_NVRTC names a library"))
});

/// Calls the real NVRTC, if there is one.
macro_rules! real {
    ($name:literal($($argument:expr => $ty:ty),*)) => {
        match &*REAL {
            Some(real) => real.get::<unsafe extern "C" fn($($ty),*) -> Status>($name).expect("NVRTC has it")($($argument),*),
            None => SUCCESS,
        }
    };
}

pub struct Program {
    source: CString,
    /// The binary after its length, or else the log.
    output: Vec<u8>,
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvrtcVersion(major: *mut i32, minor: *mut i32) -> Status {
    unsafe {
        // Binaries that no NVRTC has checked get a version, and so entries in the cache, of their own.
        (*major, *minor) = (12, 999);
        real!("nvrtcVersion"(major => *mut i32, minor => *mut i32))
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvrtcCreateProgram(program: *mut *mut Program, source: *const c_char) -> Status {
    unsafe {
        *program = Box::into_raw(Box::new(Program { source: CStr::from_ptr(source).into(), output: Vec::new() }))
    };
    SUCCESS
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvrtcDestroyProgram(program: *mut *mut Program) -> Status {
    drop(unsafe { Box::from_raw(*program) });
    SUCCESS
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvrtcCompileProgram(
    program: &mut Program,
    count: i32,
    options: *const *const c_char,
) -> Status {
    let source = program.source.to_string_lossy();
    let binary = unsafe { check(&program.source, count, options) }.and_then(|()| for_host(&source));
    let status = if binary.is_ok() { SUCCESS } else { DOES_NOT_COMPILE };
    program.output = match binary {
        Ok(binary) => [&binary.len().to_ne_bytes(), &binary[..]].concat(),
        Err(log) => [log, vec![0]].concat(),
    };
    status
}

unsafe fn check(source: &CStr, count: i32, options: *const *const c_char) -> Result<(), Vec<u8>> {
    type Text = *const c_char;
    let (mut program, mut size) = (null_mut::<c_void>(), 0);
    unsafe {
        real!("nvrtcCreateProgram"(
            &mut program => *mut *mut c_void, source.as_ptr() => Text, null() => Text, 0 => i32, null() => Text, null() => Text
        ));
        let status = real!("nvrtcCompileProgram"(program => *mut c_void, count => i32, options => *const Text));
        real!("nvrtcGetProgramLogSize"(program => *mut c_void, &mut size => *mut usize));
        let mut log = vec![0; size];
        real!("nvrtcGetProgramLog"(program => *mut c_void, log.as_mut_ptr() => *mut u8));
        real!("nvrtcDestroyProgram"(&mut program => *mut *mut c_void));
        if status == SUCCESS { Ok(()) } else { Err(log) }
    }
}

fn for_host(source: &str) -> Result<Vec<u8>, Vec<u8>> {
    let folder = tempfile::tempdir().expect("a temporary folder");
    let entries = source.lines().filter_map(|line| line.split_once("(const __grid_constant__"));
    let exports = String::from_iter(entries.map(|(entry, _)| format!("EXPORT({entry})\n")));
    let text = format!("{}\n#line 1\n{source}\n{exports}", include_str!("host.h"));
    std::fs::write(folder.path().join("module.cpp"), text).expect("room for the text");
    let mut compiler = Command::new("g++");
    let compiler = compiler.current_dir(&folder).args(["module.cpp", "-o", "module.so"]).args(FLAGS.split_whitespace());
    let messages = compiler.output().expect("g++ is installed").stderr;
    std::fs::read(folder.path().join("module.so")).map_err(|_| messages)
}

#[unsafe(no_mangle)]
pub extern "C" fn nvrtcGetCUBINSize(program: &Program, size: &mut usize) -> Status {
    *size = program.output.len();
    SUCCESS
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvrtcGetCUBIN(program: &Program, buffer: *mut u8) -> Status {
    unsafe { buffer.copy_from(program.output.as_ptr(), program.output.len()) };
    SUCCESS
}

#[unsafe(no_mangle)]
pub extern "C" fn nvrtcGetProgramLogSize(program: &Program, size: &mut usize) -> Status {
    nvrtcGetCUBINSize(program, size)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn nvrtcGetProgramLog(program: &Program, buffer: *mut u8) -> Status {
    unsafe { nvrtcGetCUBIN(program, buffer) }
}
