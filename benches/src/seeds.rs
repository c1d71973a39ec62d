//! Made-up inputs that keep each workload in its proper range, for tests without a file.

use foehn_runner::Draw;

/// Small fields, and a time step well below the other scalars.
pub fn gentle_flow(Draw { name, uniform, depth }: Draw) -> f64 {
    match (name, depth) {
        ("dt", _) => 0.01,
        (_, None) => 0.2 + 0.1 * uniform,
        ("area" | "rarea" | "dxa" | "dya" | "del6_u" | "del6_v" | "mass" | "damp_c", _) => 0.9 + 0.2 * uniform,
        ("tmask" | "umask" | "vmask", _) => f64::from(uniform < 0.8),
        _ => 0.2 * uniform - 0.1,
    }
}

/// Strong enough for the Smagorinsky coefficient to meet both of its bounds.
pub fn rough_wind(Draw { name, uniform, .. }: Draw) -> f64 {
    match name {
        "smag_offset" | "smag_limit" | "diff_multfac_smag" => 0.1 + 0.2 * uniform,
        _ => 2.0 * uniform - 1.0,
    }
}

/// From a cold top to a warm ground, on either side of saturation, with each kind of condensate at some points.
pub fn cloudy_columns(Draw { name, uniform, depth }: Draw) -> f64 {
    let depth = depth.unwrap_or(0.0);
    let (t, p) = (215.0 + 80.0 * depth, 1e5 * (2.0 * (depth - 1.0)).exp());
    let rho = p / (287.04 * t);
    let saturated = 610.78 * (17.269 * (t - 273.15) / (t - 35.86)).exp() / (461.51 * rho * t);
    match name {
        "dt" => 30.0,
        "qnc" => 1e8,
        "dz" => (500.0 - 400.0 * depth) * (0.9 + 0.2 * uniform),
        "t" => t + 10.0 * (uniform - 0.5),
        "p" => p * (0.98 + 0.04 * uniform),
        "rho" => rho * (0.98 + 0.04 * uniform),
        "qv" => saturated * (0.3 + 0.9 * uniform),
        "qc" | "qr" | "qs" | "qi" | "qg" if uniform < 0.25 => 3e-3 * (-50.0 * uniform).exp(),
        "qc" | "qr" | "qs" | "qi" | "qg" => 0.0,
        _ => uniform,
    }
}
