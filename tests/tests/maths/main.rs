//! foehn's own elementary functions: their error, their special values, and that programs use them everywhere.

#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
mod accuracy;
mod everywhere;
mod functions;
mod inputs;
mod look_alikes;
#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
mod machine_code;
mod same_bits;
mod special_values;
