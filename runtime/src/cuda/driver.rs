//! The calls to CUDA's driver. All work goes into one stream, so it runs in the order in which it was asked for.

use std::ffi::{CString, c_void};
use std::mem::MaybeUninit;
use std::ptr::null_mut;

use cudarc::driver::sys::{self, CUdevice_attribute, CUmemPool_attribute, CUresult, CUstreamCaptureMode};

use super::GpuError;
use crate::profile::{Activity, timed};
use crate::testing::Counts;

type Result<T = ()> = std::result::Result<T, GpuError>;

/// Calls the driver, and names the function if it fails. `_` stands for a pointer to the result.
macro_rules! call {
    ($function:ident(_ $(, $argument:expr)*)) => {{
        let mut result = MaybeUninit::uninit();
        call!($function(result.as_mut_ptr() $(, $argument)*)).map(|()| result.assume_init())
    }};
    ($function:ident($($argument:expr),*)) => {
        match sys::$function($($argument),*) {
            CUresult::CUDA_SUCCESS => Ok(()),
            code => Err(refused(stringify!($function), code)),
        }
    };
}

fn refused(function: &str, code: CUresult) -> GpuError {
    GpuError::Refused(format!("{function} gave {code:?}"))
}

/// One of the driver's objects.
#[derive(Clone, Copy)]
pub struct Handle<T>(*mut T);

// SAFETY: the driver's functions may be called from any thread, on the same objects too.
unsafe impl<T> Send for Handle<T> {}
unsafe impl<T> Sync for Handle<T> {}

pub type Function = Handle<sys::CUfunc_st>;

pub struct Driver {
    context: Handle<sys::CUctx_st>,
    stream: Handle<sys::CUstream_st>,
    /// Graphs are recorded on another, since other threads may use the first meanwhile.
    recorder: Handle<sys::CUstream_st>,
    /// As NVRTC names it, such as `sm_90`.
    pub architecture: String,
}

// SAFETY, for the calls below: the library is there, since `version` has found it, and the handles are the driver's own.
impl Driver {
    /// The major version of CUDA that the driver is for.
    pub fn version() -> Result<i32> {
        // cudarc would panic without the library.
        let version = unsafe { sys::is_culib_present().then(|| call!(cuDriverGetVersion(_))) };
        version
            .and_then(Result::ok)
            .filter(|&version| version >= 12_010)
            .map(|own| own / 1000)
            .ok_or(GpuError::NoDriver)
    }

    /// Takes the device of this number, modulo how many there are.
    pub fn open(number: usize) -> Result<Self> {
        Self::version()?;
        unsafe {
            match sys::cuInit(0) {
                CUresult::CUDA_SUCCESS => {}
                CUresult::CUDA_ERROR_NO_DEVICE => return Err(GpuError::NoDevice),
                CUresult::CUDA_ERROR_STUB_LIBRARY => return Err(GpuError::NoDriver),
                code => return Err(refused("cuInit", code)),
            }
            let number = number.checked_rem(call!(cuDeviceGetCount(_))? as usize).ok_or(GpuError::NoDevice)?;
            let device = call!(cuDeviceGet(_, number as i32))?;
            let context = Handle(call!(cuDevicePrimaryCtxRetain(_, device))?);
            call!(cuCtxSetCurrent(context.0))?;
            // By default the pool gives its memory back at each wait.
            let (pool, mut kept) = (call!(cuDeviceGetDefaultMemPool(_, device))?, u64::MAX);
            let threshold = CUmemPool_attribute::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD;
            call!(cuMemPoolSetAttribute(pool, threshold, (&raw mut kept).cast()))?;

            let stream = || call!(cuStreamCreate(_, sys::CUstream_flags::CU_STREAM_NON_BLOCKING as u32)).map(Handle);
            let attribute = |which| call!(cuDeviceGetAttribute(_, which, device));
            let major = attribute(CUdevice_attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
            let minor = attribute(CUdevice_attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
            Ok(Self { context, stream: stream()?, recorder: stream()?, architecture: format!("sm_{major}{minor}") })
        }
    }

    /// The stream, once this thread may use it.
    fn enter(&self) -> Result<sys::CUstream> {
        unsafe { call!(cuCtxSetCurrent(self.context.0)) }.map(|()| self.stream.0)
    }

    pub fn wait(&self) -> Result {
        unsafe { call!(cuStreamSynchronize(self.enter()?)) }
    }

    pub fn allocate(&'static self, bytes: usize) -> Result<Memory> {
        let (stream, mut address) = (self.enter()?, 0);
        unsafe {
            match sys::cuMemAllocAsync(&raw mut address, bytes.max(1), stream) {
                CUresult::CUDA_SUCCESS => Ok(Memory { driver: self, address, bytes }),
                CUresult::CUDA_ERROR_OUT_OF_MEMORY => {
                    Err(GpuError::OutOfMemory { needed: bytes, free: call!(cuMemGetInfo_v2(_, &mut 0))? })
                }
                code => Err(refused("cuMemAllocAsync", code)),
            }
        }
    }

    /// Host memory that kernels can write, for ever. Gives its address on the device too.
    pub fn allocate_shared(&self, bytes: usize) -> Result<(*mut u8, u64)> {
        self.enter()?;
        unsafe {
            let host = call!(cuMemHostAlloc(_, bytes, sys::CU_MEMHOSTALLOC_DEVICEMAP))?;
            Ok((host.cast(), call!(cuMemHostGetDevicePointer_v2(_, host, 0))?))
        }
    }

    pub fn clear(&self, memory: &Memory) -> Result {
        unsafe { call!(cuMemsetD8Async(memory.address, 0, memory.bytes, self.enter()?)) }
    }

    /// # Safety
    /// Both have so many bytes.
    pub unsafe fn upload(&self, from: *const u8, to: u64, bytes: usize) -> Result {
        self.transfer(Activity::Upload, bytes, |stream| unsafe {
            call!(cuMemcpyHtoDAsync_v2(to, from.cast(), bytes, stream))
        })
    }

    /// # Safety
    /// Both have so many bytes, and nothing else uses those on the host.
    pub unsafe fn download(&self, from: u64, to: *mut u8, bytes: usize) -> Result {
        self.transfer(Activity::Download, bytes, |stream| unsafe {
            call!(cuMemcpyDtoHAsync_v2(to.cast(), from, bytes, stream))
        })
    }

    /// The driver may use the host's memory until the stream has got there, hence the wait.
    fn transfer(&self, activity: Activity, bytes: usize, copy: impl FnOnce(sys::CUstream) -> Result) -> Result {
        Counts { transfers: 1, transferred_bytes: bytes, ..Counts::default() }.record();
        timed(activity, bytes, || copy(self.enter()?).and_then(|()| self.wait()))
    }

    /// The first `entries` of a module, which stays loaded.
    ///
    /// # Safety
    /// The image is one that NVRTC gave.
    pub unsafe fn load(&self, image: &[u8], entries: usize) -> Result<Vec<Function>> {
        self.enter()?;
        let module = unsafe { call!(cuModuleLoadData(_, image.as_ptr().cast())) }?;
        let function = |entry| {
            let name = CString::new(format!("launch{entry}")).unwrap_or_default();
            unsafe { call!(cuModuleGetFunction(_, module, name.as_ptr())) }.map(Handle)
        };
        (0..entries).map(function).collect()
    }

    /// Runs the launches that `work` makes.
    pub fn submit(&self, work: impl FnOnce(Queue) -> Result) -> Result {
        work(Queue(self.enter()?))
    }

    /// Makes a graph of them instead. One thread at a time may do so.
    pub fn record(&'static self, work: impl FnOnce(Queue) -> Result) -> Result<Graph> {
        let (stream, mut graph) = (self.enter().map(|_| self.recorder.0)?, null_mut());
        unsafe {
            call!(cuStreamBeginCapture_v2(stream, CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED))?;
            work(Queue(stream)).and(call!(cuStreamEndCapture(stream, &raw mut graph)))?;
            let ready = call!(cuGraphInstantiateWithFlags(_, graph, 0));
            call!(cuGraphDestroy(graph))?;
            Ok(Graph { driver: self, ready: Handle(ready?) })
        }
    }
}

pub struct Queue(sys::CUstream);

impl Queue {
    /// # Safety
    /// The words are the function's one parameter, and what they lead to stays allocated until it has run.
    pub unsafe fn launch(&self, function: Function, blocks: usize, threads: usize, words: &[u64]) -> Result {
        let blocks = i32::try_from(blocks).map_err(|_| GpuError::Refused(format!("{blocks} blocks are too many")))?;
        let parameters = &mut [words.as_ptr().cast_mut().cast::<c_void>()];
        let [blocks, threads] = [blocks as u32, threads as u32];
        unsafe {
            call!(cuLaunchKernel(
                function.0,
                blocks,
                1,
                1,
                threads,
                1,
                1,
                0,
                self.0,
                parameters.as_mut_ptr(),
                null_mut()
            ))
        }
    }
}

/// Bytes from the driver's pool. They return to it once the work so far is done.
pub struct Memory {
    pub driver: &'static Driver,
    pub address: u64,
    pub bytes: usize,
}

impl Drop for Memory {
    fn drop(&mut self) {
        // This fails only after the device has, or while the process ends.
        _ = self.driver.enter().and_then(|stream| unsafe { call!(cuMemFreeAsync(self.address, stream)) });
    }
}

pub struct Graph {
    driver: &'static Driver,
    ready: Handle<sys::CUgraphExec_st>,
}

impl Graph {
    /// # Safety
    /// As for each of its launches.
    pub unsafe fn launch(&self) -> Result {
        unsafe { call!(cuGraphLaunch(self.ready.0, self.driver.enter()?)) }
    }
}

impl Drop for Graph {
    /// The driver keeps a graph that is still running until it ends.
    fn drop(&mut self) {
        _ = self.driver.enter().and_then(|_| unsafe { call!(cuGraphExecDestroy(self.ready.0)) });
    }
}
