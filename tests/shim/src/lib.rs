//! Stands in for `libcuda` and `libnvrtc`, so that all of foehn's own code for the GPU runs on a machine without one.
//!
//! | Variable | Meaning |
//! |---|---|
//! | `SHIM_NVRTC` | The real NVRTC, which must accept each text too. If it is empty, only g++ sees them |
//! | `SHIM_DEVICES`, `SHIM_BYTES`, `SHIM_VERSION` | The number of devices, their memory, and the driver's version |

mod compiler;
mod driver;
mod stream;

/// A `CUresult` or an `nvrtcResult`.
type Status = i32;
const SUCCESS: Status = 0;

fn setting(name: &str, default: usize) -> usize {
    std::env::var(name).map_or(default, |text| text.parse().expect("a number"))
}
