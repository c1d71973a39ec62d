//! The phase changes at one point: all rates between the species, limited to the water that there is.

use foehn::program;

use crate::air::{
    Air, C_ICE, C_LIQUID, CV_VAPOUR, L_SUBLIMATION, L_VAPORISATION, T_HOMOGENEOUS, T_MELT, T_VAPOUR_NUCLEATION, Water,
    excess_over_ice, has, heat_capacity, liquid, solid,
};
use crate::ice::{crystal_mass, ice_deposition, ice_to_graupel, ice_to_snow};
use crate::liquid::{coalescence, evaporation, rain_freezing, riming};
use crate::precipitation::{graupel_deposition, melting, snow_deposition, snow_to_graupel};

/// The rates that leave each species. `cloud.rain` goes from cloud to rain.
#[derive(Clone, Copy)]
pub struct Rates {
    pub vapour: Water,
    pub cloud: Water,
    pub rain: Water,
    pub snow: Water,
    pub ice: Water,
    pub graupel: Water,
}

#[program]
pub fn is_active(air: Air) -> bool {
    let q = air.q;
    let has_condensate = has(q.cloud) || has(q.rain) || has(q.snow) || has(q.ice) || has(q.graupel);
    has_condensate || air.t < T_VAPOUR_NUCLEATION && excess_over_ice(air) > 0.0
}

#[program]
fn rates(air: Air, dt: f64, qnc: f64) -> Rates {
    let Air { t, q, .. } = air;
    let none = Water { vapour: 0.0, cloud: 0.0, rain: 0.0, snow: 0.0, ice: 0.0, graupel: 0.0 };
    let mut from = Rates { vapour: none, cloud: none, rain: none, snow: none, ice: none, graupel: none };
    let (rime_on_snow, rime_on_graupel) = riming(air);
    let mut onto_ice = 0.0;
    from.cloud.rain = coalescence(air, qnc);
    from.rain.vapour = evaporation(air, dt);
    if t < T_MELT {
        (from.cloud.snow, from.cloud.graupel) = (rime_on_snow, rime_on_graupel);
        if has(q.cloud) && t < T_HOMOGENEOUS {
            from.cloud.ice = q.cloud / dt;
        }
        (from.vapour.ice, from.ice.vapour) = either_way(ice_deposition(air, dt));
        onto_ice = from.vapour.ice.min(excess_over_ice(air) / dt);
        if has(q.ice) {
            from.ice.snow = ice_to_snow(air, onto_ice);
            from.ice.graupel = ice_to_graupel(air);
        }
        from.snow.graupel = snow_to_graupel(air);
        from.rain.graupel = rain_freezing(air, crystal_mass(air), dt);
    } else {
        from.cloud.rain += rime_on_snow + rime_on_graupel;
        if has(q.ice) && t > T_MELT {
            from.ice.cloud = q.ice / dt;
        }
        (from.snow.rain, from.graupel.rain) = melting(air);
    }
    (from.vapour.snow, from.snow.vapour) = either_way(snow_deposition(air, onto_ice, dt));
    (from.vapour.graupel, from.graupel.vapour) = either_way(graupel_deposition(air, dt));
    from
}

#[program]
fn either_way(rate: f64) -> (f64, f64) {
    (rate.max(0.0), (-rate).max(0.0))
}

/// The factor that keeps rates which add up to `out` from taking more than the `q` that there is.
#[program]
fn limiter(q: f64, out: f64, dt: f64) -> f64 {
    if has(q) && out > q / dt { q / dt / out } else { 1.0 }
}

/// For each species, what it gains less what it loses.
#[program]
fn tendencies(from: Rates, q: Water, dt: f64) -> Water {
    let Rates { vapour, cloud, rain, snow, ice, graupel } = from;
    let out = Water {
        vapour: vapour.ice + vapour.snow + vapour.graupel,
        cloud: cloud.rain + cloud.snow + cloud.graupel + cloud.ice,
        rain: rain.vapour + rain.graupel,
        snow: snow.vapour + snow.rain + snow.graupel,
        ice: ice.vapour + ice.cloud + ice.snow + ice.graupel,
        graupel: graupel.vapour + graupel.rain,
    };
    let (v, c) = (limiter(q.vapour, out.vapour, dt), limiter(q.cloud, out.cloud, dt));
    let (r, s) = (limiter(q.rain, out.rain, dt), limiter(q.snow, out.snow, dt));
    let (i, g) = (limiter(q.ice, out.ice, dt), limiter(q.graupel, out.graupel, dt));
    Water {
        vapour: r * rain.vapour + s * snow.vapour + i * ice.vapour + g * graupel.vapour - v * out.vapour,
        cloud: i * ice.cloud - c * out.cloud,
        rain: c * cloud.rain + s * snow.rain + g * graupel.rain - r * out.rain,
        snow: v * vapour.snow + c * cloud.snow + i * ice.snow - s * out.snow,
        ice: v * vapour.ice + c * cloud.ice - i * out.ice,
        graupel: v * vapour.graupel + c * cloud.graupel + r * rain.graupel + s * snow.graupel + i * ice.graupel
            - g * out.graupel,
    }
}

/// The temperature and the water after a step of `dt`.
#[program]
pub fn phase_changes(air: Air, dt: f64, qnc: f64) -> (f64, Water) {
    let Air { t, q, .. } = air;
    let change = tendencies(rates(air, dt, qnc), q, dt);
    let advance = |q: f64, change: f64| (q + change * dt).max(0.0);
    let new = Water {
        vapour: advance(q.vapour, change.vapour),
        cloud: advance(q.cloud, change.cloud),
        rain: advance(q.rain, change.rain),
        snow: advance(q.snow, change.snow),
        ice: advance(q.ice, change.ice),
        graupel: advance(q.graupel, change.graupel),
    };
    let heat = liquid(change) * (L_VAPORISATION - (C_LIQUID - CV_VAPOUR) * t)
        + solid(change) * (L_SUBLIMATION - (C_ICE - CV_VAPOUR) * t);
    (t + dt * heat / heat_capacity(new), new)
}
