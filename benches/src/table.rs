//! What the runner needs to know of each program: its parameters, as its SPEC gives them.

use foehn_runner::Kind::{Count, Read, Real, Updated, Written};
use foehn_runner::{Extent, Workload};

use crate::workloads;

/// Describes a program by its signature, with a [`foehn_runner::Kind`] in place of each type.
macro_rules! workload {
    ($program:ident($($parameter:ident: $kind:expr),* $(,)?)) => {
        Workload {
            name: stringify!($program),
            parameters: &[$((stringify!($parameter), $kind)),*],
            tuned_axes: None,
            call: |values| {
                let [$($parameter),*] = values else { unreachable!("each parameter has a value") };
                workloads::$program($($parameter.into()),*)
            },
        }
    };
}

const NI: Extent = Extent::named("ni");
const NJ: Extent = Extent::named("nj");
const NK: Extent = Extent::named("nk");
const LEVELS: Extent = NK.at_least(2);

const GRID: &[Extent] = &[NI, NJ, NK];
const COLUMNS: &[Extent] = &[NI, NJ, LEVELS];
const PLATE: &[Extent] = &[NI.at_least(1), NJ.at_least(1)];
const BLOCK: &[Extent] = &[NI.at_least(1), NJ.at_least(1), NK.at_least(1)];
const CAVITY: &[Extent] = &[Extent::named("ny").at_least(3), Extent::named("nx").at_least(3)];

/// Every workload that the `workload` binary runs.
pub static WORKLOADS: &[Workload] = &[
    workload!(hdiff(phi: Read(&[NI.plus(4), NJ.plus(4), NK]), coeff: Read(GRID), result: Written(GRID))),
    workload!(vadv(
        utens_stage: Updated(COLUMNS),
        u_stage: Read(COLUMNS),
        u_pos: Read(COLUMNS),
        utens: Read(COLUMNS),
        wcon: Read(&[NI.plus(1), NJ, LEVELS]),
        dtr_stage: Real,
    ))
    .stored_as(&[0, 2, 1]),
    workload!(jacobi_2d(a: Updated(PLATE), b: Updated(PLATE), steps: Count)),
    workload!(heat_3d(a: Updated(BLOCK), b: Updated(BLOCK), steps: Count)),
    workload!(cavity_flow(
        u: Updated(CAVITY),
        v: Updated(CAVITY),
        p: Updated(CAVITY),
        nt: Count,
        nit: Count,
        dt: Real,
        dx: Real,
        dy: Real,
        rho: Real,
        nu: Real,
    )),
];
