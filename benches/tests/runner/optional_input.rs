//! Options and choices, through `fvtp2d` on the smallest tile.

use ndarray::{Array3, ArrayD, arr0, arr1};

use crate::bad_input::check;
use crate::support::{Folder, Writer, add, add_ones};

const CELLS: [usize; 3] = [2, 10, 10];

fn add_required(file: &mut Writer) {
    add(file, "q", Array3::from_shape_fn(CELLS, |(k, j, i)| ((k + 3 * j * j + i * i * i) % 7) as f64));
    add(file, "crx", Array3::from_elem((2, 10, 5), 0.3));
    add(file, "cry", Array3::from_elem((2, 5, 10), -0.2));
    add_ones(file, &["xfx"], &[2, 10, 5]);
    add_ones(file, &["yfx"], &[2, 5, 10]);
    add_ones(file, &["area", "dxa", "dya"], &[10, 10]);
}

fn add_damping(file: &mut Writer, nord: &[i32], coefficient: f64) {
    add_ones(file, &["del6_v"], &[10, 11]);
    add_ones(file, &["del6_u"], &[11, 10]);
    add_ones(file, &["rarea"], &[10, 10]);
    add(file, "nord", arr1(nord));
    add(file, "damp_c", arr1(&[coefficient; 2]));
    add(file, "da_min", arr0(1.0));
}

fn fluxes(add_options: impl FnOnce(&mut Writer)) -> Vec<(String, ArrayD<f64>)> {
    let folder = Folder::new();
    let input = folder.input(|file| {
        add_required(file);
        add_options(file);
    });
    folder.outputs("fvtp2d", &input, &[])
}

#[track_caller]
fn check_refused(add_options: impl FnOnce(&mut Writer), reason: &str) {
    let fill = |file: &mut Writer| {
        add_required(file);
        add_options(file);
    };
    check("fvtp2d", fill, reason);
}

#[test]
fn hord_is_6_unless_given() {
    let default = fluxes(|_| ());
    assert_eq!(fluxes(|file| add(file, "hord", arr0(6))), default);
    assert_ne!(fluxes(|file| add(file, "hord", arr0(8))), default);
}

#[test]
fn faint_damping_is_off() {
    assert_eq!(fluxes(|file| add_damping(file, &[0, 2], 1e-4)), fluxes(|_| ()));
}

/// No case file damps without mass. A coefficient that is a power of two makes the two forms round alike.
#[test]
fn damping_without_mass_is_damping_with_unit_mass() {
    let without = fluxes(|file| add_damping(file, &[0, 2], 0.25));
    let with = fluxes(|file| {
        add_damping(file, &[0, 2], 0.25);
        add_ones(file, &["mass"], &CELLS);
    });
    assert_eq!(without, with);
    assert_ne!(without, fluxes(|_| ()));
}

#[test]
fn half_an_option_is_refused() {
    check_refused(
        |file| add_ones(file, &["mfy"], &[2, 5, 4]),
        r#"no array `mfx` or `in_mfx` among ["q", "crx", "cry", "xfx", "yfx", "area", "dxa", "dya", "mfy"]"#,
    );
}

#[test]
fn other_choices_are_refused() {
    check_refused(|file| add(file, "hord", arr0(7)), "`hord` holds 7, which is not among [6, 8]");
    check_refused(|file| add_damping(file, &[0, -2], 0.25), "`nord` holds -2, which is not among [0, 2]");
}

#[test]
fn an_integer_array_of_another_length_is_refused() {
    check_refused(
        |file| add_damping(file, &[0], 0.25),
        "`nord` has shape [1], but must be [nz] with nz = 2, as in `q`",
    );
}
