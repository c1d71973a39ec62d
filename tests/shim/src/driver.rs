//! The driver's functions that foehn calls, with the checks that NVIDIA's documents give them. The device is an H100.

use std::cell::Cell;
use std::ffi::{CStr, c_char};
use std::io::Write;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use libloading::Library;

use crate::stream::{Grid, Work, device};
use crate::{SUCCESS, Status, setting};

const INVALID_VALUE: Status = 1;
const OUT_OF_MEMORY: Status = 2;
const NO_DEVICE: Status = 100;
const INVALID_IMAGE: Status = 200;
const INVALID_CONTEXT: Status = 201;
const NOT_FOUND: Status = 500;

const CONTEXT: usize = 7;
const COMPUTE_CAPABILITY_MAJOR: i32 = 75;
const MOST_PARAMETER_BYTES: usize = 32_764;

thread_local! {
    static CURRENT: Cell<usize> = const { Cell::new(0) };
}

/// A function that gives `()` has succeeded. Those marked `in context` need this thread to have one.
macro_rules! functions {
    ($($name:ident($($parameter:tt: $ty:ty),*) $(in $context:ident)? => $body:expr;)*) => {$(
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name($($parameter: $ty),*) -> Status {
            $(let $context = CURRENT.get(); if $context != CONTEXT { return INVALID_CONTEXT; })?
            Outcome::status($body)
        }
    )*};
}

trait Outcome {
    fn status(self) -> Status;
}

impl Outcome for () {
    fn status(self) -> Status {
        SUCCESS
    }
}

impl Outcome for Result<(), Status> {
    fn status(self) -> Status {
        self.err().unwrap_or(SUCCESS)
    }
}

fn unless(is_wrong: bool, status: Status) -> Result<(), Status> {
    if is_wrong { Err(status) } else { Ok(()) }
}

functions! {
    cuDriverGetVersion(version: *mut i32) => unsafe { *version = setting("SHIM_VERSION", 13_000) as i32 };
    cuInit(_: u32) => unless(setting("SHIM_DEVICES", 1) == 0, NO_DEVICE);
    cuDeviceGetCount(count: *mut i32) => unsafe { *count = setting("SHIM_DEVICES", 1) as i32 };
    cuDeviceGet(device: *mut i32, number: i32) => unsafe { *device = number };
    cuDeviceGetAttribute(value: *mut i32, which: i32, _: i32) =>
        unsafe { *value = if which == COMPUTE_CAPABILITY_MAJOR { 9 } else { 0 } };
    cuDevicePrimaryCtxRetain(context: *mut usize, _: i32) => unsafe { *context = CONTEXT };
    cuCtxSetCurrent(context: usize) => CURRENT.set(context);
    cuDeviceGetDefaultMemPool(pool: *mut usize, _: i32) => unsafe { *pool = 1 };
    cuMemPoolSetAttribute(_: usize, _: i32, _: usize) => ();
    cuStreamCreate(stream: *mut usize, _: u32) in context => {
        static STREAMS: AtomicUsize = AtomicUsize::new(1);
        unsafe { *stream = STREAMS.fetch_add(1, Relaxed) }
    };
    cuStreamSynchronize(_: usize) in context => device().finish();

    cuMemGetInfo_v2(free: *mut usize, _: *mut usize) in context => unsafe { *free = device().free_bytes() };
    cuMemAllocAsync(address: *mut usize, bytes: usize, _: usize) in context =>
        device().allocate(bytes).map(|own| unsafe { *address = own }).ok_or(OUT_OF_MEMORY);
    cuMemFreeAsync(address: usize, stream: usize) in context => {
        let mut device = device();
        device.release(address).map(|work| device.enqueue(stream, work)).ok_or(INVALID_VALUE)
    };
    cuMemHostAlloc(address: *mut *mut u64, bytes: usize, _: u32) in context =>
        unsafe { *address = vec![u64::MAX; bytes.div_ceil(8)].leak().as_mut_ptr() };
    cuMemHostGetDevicePointer_v2(address: *mut usize, host: usize, _: u32) in context => unsafe { *address = host };
    cuMemcpyHtoDAsync_v2(to: usize, from: usize, bytes: usize, stream: usize) in context =>
        enqueue(stream, to, bytes, Work::Copy { to, from, bytes });
    cuMemcpyDtoHAsync_v2(to: usize, from: usize, bytes: usize, stream: usize) in context =>
        enqueue(stream, from, bytes, Work::Copy { to, from, bytes });
    cuMemsetD8Async(to: usize, value: u8, bytes: usize, stream: usize) in context =>
        enqueue(stream, to, bytes, Work::Set { to, value, bytes });

    cuModuleLoadData(module: *mut *mut Library, image: *const usize) in context => unsafe {
        load(std::slice::from_raw_parts(image.add(1).cast(), image.read_unaligned())).map(|own| *module = own)
    };
    cuModuleGetFunction(function: *mut Grid, module: *const Library, name: *const c_char) in context => unsafe {
        let name = format!("grid_of_{}", CStr::from_ptr(name).to_string_lossy());
        (*module).get::<Grid>(&name).map(|own| function.write(*own)).map_err(|_| NOT_FOUND)
    };
    cuLaunchKernel(
        grid: Grid, blocks: u32, _: u32, _: u32, threads: u32, _: u32, _: u32, _: u32, stream: usize,
        parameters: *const *const u64, _: usize
    ) in context => {
        let parameter = unsafe { std::slice::from_raw_parts(*parameters, grid(std::ptr::null(), 0, 0) / 8) }.to_vec();
        unless(blocks == 0 || !(1..=1024).contains(&threads) || 8 * parameter.len() > MOST_PARAMETER_BYTES, INVALID_VALUE)
            .map(|()| device().enqueue(stream, Work::Launch { grid, parameter, blocks, threads }))
    };

    cuStreamBeginCapture_v2(stream: usize, _: i32) in context =>
        unless(device().capture.replace((stream, Vec::new())).is_some(), INVALID_VALUE);
    cuStreamEndCapture(_: usize, graph: *mut *mut Vec<Work>) in context =>
        device().capture.take().map(|(_, work)| unsafe { *graph = Box::into_raw(Box::new(work)) }).ok_or(INVALID_VALUE);
    cuGraphInstantiateWithFlags(ready: *mut *mut Vec<Work>, graph: *const Vec<Work>, _: u64) in context =>
        unsafe { *ready = Box::into_raw(Box::new((*graph).clone())) };
    cuGraphLaunch(ready: *const Vec<Work>, stream: usize) in context => {
        let mut device = device();
        unsafe { &*ready }.iter().for_each(|work| device.enqueue(stream, work.clone()))
    };
    cuGraphDestroy(graph: *mut Vec<Work>) => drop(unsafe { Box::from_raw(graph) });
    cuGraphExecDestroy(ready: *mut Vec<Work>) => drop(unsafe { Box::from_raw(ready) });
}

fn enqueue(stream: usize, address: usize, bytes: usize, work: Work) -> Result<(), Status> {
    let mut device = device();
    unless(!device.holds(address, bytes), INVALID_VALUE).map(|()| device.enqueue(stream, work))
}

fn load(image: &[u8]) -> Result<*mut Library, Status> {
    let mut file = tempfile::NamedTempFile::new().expect("a temporary file");
    file.write_all(image).expect("room for the module");
    unsafe { Library::new(file.path()) }.map(|library| Box::into_raw(Box::new(library))).map_err(|_| INVALID_IMAGE)
}
