//! What the runner needs to know of each program: its parameters, as its SPEC gives them.

use foehn_runner::Kind::{Choice, Choices, Count, Neighbours, Optional, Read, Real, Updated, Written};
use foehn_runner::{Extent, Workload};
use fvtp2d::{Damping, Flavour};
use graupel::{Atmosphere, State, Surface};
use icon_diffusion::{Diagnostics, Mesh, Strength};

use crate::seeds;

/// Describes a program by its signature, with a [`foehn_runner::Kind`] in place of each type. If the signature is not
/// simply what the files hold, `=>` and the call follow.
macro_rules! workload {
    ($program:ident($($parameter:ident: $kind:expr),* $(,)?)) => {
        workload!($program($($parameter: $kind),*) => $program::$program($($parameter.into()),*))
    };
    ($program:ident($($parameter:ident: $kind:expr),* $(,)?) => $call:expr) => {
        Workload {
            name: stringify!($program),
            parameters: &[$((stringify!($parameter), $kind)),*],
            contiguous: None,
            split: &[NI, NJ],
            seed: seeds::gentle_flow,
            call: |values| {
                let [$($parameter),*] = values else { unreachable!("each parameter has a value") };
                $call
            },
        }
    };
}

/// A struct whose fields are the parameters of the same names.
macro_rules! fields {
    ($type:ident { $($field:ident),* $(,)? }) => {
        $type { $($field: $field.into()),* }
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
const OCEAN: &[Extent] = &[NK.at_least(1), NJ.at_least(1), NI.at_least(1)];
const SURFACE: &[Extent] = &[NJ, NI];

const NX: Extent = Extent::named("nx").at_least(4);
const NY: Extent = Extent::named("ny").at_least(4);
const NZ: Extent = Extent::named("nz");

const TILE: &[Extent] = &[NY.plus(6), NX.plus(6)];
const CELLS: &[Extent] = &[NZ, NY.plus(6), NX.plus(6)];
const X_FACES: &[Extent] = &[NZ, NY.plus(6), NX.plus(1)];
const Y_FACES: &[Extent] = &[NZ, NY.plus(1), NX.plus(6)];
const OWN_X_FACES: &[Extent] = &[NZ, NY, NX.plus(1)];
const OWN_Y_FACES: &[Extent] = &[NZ, NY.plus(1), NX];

const NCELLS: Extent = Extent::named("cells");
const NEDGES: Extent = Extent::named("edges");
const NVERTICES: Extent = Extent::named("vertices");

const ON_CELLS: &[Extent] = &[NK, NCELLS];
const ON_EDGES: &[Extent] = &[NK, NEDGES];
const SIDES: &[Extent; 2] = &[NCELLS, Extent::fixed(3)];
const CORNERS: &[Extent; 2] = &[NEDGES, Extent::fixed(4)];
const SPOKES: &[Extent; 2] = &[NVERTICES, Extent::fixed(6)];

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
    .stored_along(NJ),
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
    ))
    .split_along(CAVITY),
    workload!(fvtp2d(
        q: Read(CELLS),
        crx: Read(X_FACES),
        cry: Read(Y_FACES),
        xfx: Read(X_FACES),
        yfx: Read(Y_FACES),
        area: Read(TILE),
        dxa: Read(TILE),
        dya: Read(TILE),
        hord: Optional("hord", &Choice(&[6, 8])),
        mfx: Optional("mass fluxes", &Read(OWN_X_FACES)),
        mfy: Optional("mass fluxes", &Read(OWN_Y_FACES)),
        del6_v: Optional("damping", &Read(&[NY.plus(6), NX.plus(7)])),
        del6_u: Optional("damping", &Read(&[NY.plus(7), NX.plus(6)])),
        rarea: Optional("damping", &Read(TILE)),
        nord: Optional("damping", &Choices(&[0, 2], NZ)),
        damp_c: Optional("damping", &Read(&[NZ])),
        da_min: Optional("damping", &Real),
        mass: Optional("mass", &Read(CELLS)),
        fx: Written(OWN_X_FACES),
        fy: Written(OWN_Y_FACES),
    ) => {
        let flavour = if hord.given().map(usize::from) == Some(8) { Flavour::Monotone } else { Flavour::Unlimited };
        let damping = da_min.given().map(|da_min| Damping {
            del6_v: del6_v.into(),
            del6_u: del6_u.into(),
            rarea: rarea.into(),
            mass: mass.given().map(Into::into),
            nord: nord.into(),
            damp_c: damp_c.into(),
            da_min: da_min.into(),
        });
        let [q, crx, cry, xfx, yfx] = [q, crx, cry, xfx, yfx].map(Into::into);
        let [area, dxa, dya] = [area, dxa, dya].map(Into::into);
        let [mfx, mfy] = [mfx, mfy].map(|flux| flux.given().map(Into::into));
        let [fx, fy] = [fx, fy].map(Into::into);
        fvtp2d::fvtp2d(q, crx, cry, xfx, yfx, area, dxa, dya, flavour, mfx, mfy, damping.as_ref(), fx, fy)
    })
    .split_along(TILE),
    workload!(tra_adv(
        tracer: Updated(OCEAN),
        temp: Read(OCEAN),
        u: Read(OCEAN),
        v: Read(OCEAN),
        w: Read(OCEAN),
        tmask: Read(OCEAN),
        umask: Read(OCEAN),
        vmask: Read(OCEAN),
        t_freeze: Read(SURFACE),
        river: Read(SURFACE),
        upwind: Read(SURFACE),
        river_z: Read(&[NK]),
        iterations: Count,
    ))
    .split_along(SURFACE),
    workload!(icon_diffusion(
        vn: Updated(ON_EDGES),
        wgtfac_c: Read(ON_CELLS),
        rbf_coeff_1: Read(SPOKES),
        rbf_coeff_2: Read(SPOKES),
        primal_normal_vert_x: Read(CORNERS),
        primal_normal_vert_y: Read(CORNERS),
        dual_normal_vert_x: Read(CORNERS),
        dual_normal_vert_y: Read(CORNERS),
        inv_primal_edge_length: Read(&[NEDGES]),
        inv_vert_vert_length: Read(&[NEDGES]),
        tangent_orientation: Read(&[NEDGES]),
        area_edge: Read(&[NEDGES]),
        e_bln_c_s: Read(SIDES),
        geofac_div: Read(SIDES),
        v2e: Neighbours { shape: SPOKES, among: NEDGES, skips: true },
        e2c2v: Neighbours { shape: CORNERS, among: NVERTICES, skips: false },
        c2e: Neighbours { shape: SIDES, among: NEDGES, skips: false },
        diff_multfac_smag: Read(&[NK]),
        diff_multfac_vn: Read(&[NK]),
        smag_limit: Read(&[NK]),
        smag_offset: Real,
        kh_smag_e: Written(ON_EDGES),
        div_ic: Written(ON_CELLS),
        hdef_ic: Written(ON_CELLS),
    ) => icon_diffusion::icon_diffusion(
        vn.into(),
        &fields!(Mesh {
            v2e, e2c2v, c2e, rbf_coeff_1, rbf_coeff_2,
            primal_normal_vert_x, primal_normal_vert_y, dual_normal_vert_x, dual_normal_vert_y,
            inv_primal_edge_length, inv_vert_vert_length, tangent_orientation, area_edge,
            e_bln_c_s, geofac_div, wgtfac_c,
        }),
        &fields!(Strength { diff_multfac_smag, diff_multfac_vn, smag_limit, smag_offset }),
        &mut fields!(Diagnostics { kh_smag_e, div_ic, hdef_ic }),
    ))
    .stored_along(NK)
    .split_along(&[NCELLS, NEDGES, NVERTICES])
    .seeded_by(seeds::rough_wind),
    workload!(graupel(
        t: Updated(ON_CELLS),
        qv: Updated(ON_CELLS),
        qc: Updated(ON_CELLS),
        qr: Updated(ON_CELLS),
        qs: Updated(ON_CELLS),
        qi: Updated(ON_CELLS),
        qg: Updated(ON_CELLS),
        dz: Read(ON_CELLS),
        p: Read(ON_CELLS),
        rho: Read(ON_CELLS),
        dt: Real,
        qnc: Real,
        pflx: Written(ON_CELLS),
        pr: Written(&[NCELLS]),
        ps: Written(&[NCELLS]),
        pi: Written(&[NCELLS]),
        pg: Written(&[NCELLS]),
        pre: Written(&[NCELLS]),
    ) => graupel::graupel(
        &fields!(Atmosphere { dz, p, rho }),
        &mut fields!(State { t, qv, qc, qr, qs, qi, qg }),
        pflx.into(),
        &mut Surface { rain: pr.into(), snow: ps.into(), ice: pi.into(), graupel: pg.into(), energy: pre.into() },
        dt.into(),
        qnc.into(),
    ))
    .split_along(&[NCELLS])
    .seeded_by(seeds::cloudy_columns),
];
