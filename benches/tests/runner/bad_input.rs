use std::fs;
use std::path::Path;

use ndarray::{Array2, arr0, arr1};

use crate::support::{Folder, Writer, add, add_ones, case_file};

/// What a run that must fail prints. It must leave an existing output alone, and no file behind.
#[track_caller]
fn failure(workload: &str, input: &Path, options: &[&str]) -> String {
    let folder = Folder::new();
    fs::write(folder.output(), "precious").unwrap();
    let run = folder.run(workload, input, options);
    let message = String::from_utf8(run.stderr).unwrap();
    assert!(matches!(run.status.code(), Some(1 | 2)), "{}: {message}", run.status);
    assert_eq!(fs::read_to_string(folder.output()).unwrap(), "precious");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    message
}

#[track_caller]
pub fn check(workload: &str, fill: impl FnOnce(&mut Writer), reason: &str) {
    let folder = Folder::new();
    let input = folder.input(fill);
    assert_eq!(failure(workload, &input, &[]), format!("error: cannot read {}: {reason}\n", input.display()));
}

#[track_caller]
fn check_steps(steps: impl ndarray_npy::WriteNpyExt, reason: &str) {
    let fill = |file: &mut Writer| {
        add_ones(file, &["a", "b"], &[4, 5]);
        add(file, "steps", steps);
    };
    check("jacobi_2d", fill, reason);
}

#[test]
fn missing_file() {
    assert!(failure("hdiff", Path::new("absent.npz"), &[]).starts_with("error: cannot read absent.npz: "));
}

#[test]
fn not_an_archive() {
    assert!(failure("hdiff", &case_file("hdiff").with_file_name("SPEC.md"), &[]).contains("not an .npz file"));
}

#[test]
fn missing_array() {
    check("jacobi_2d", |file| add_ones(file, &["a"], &[4, 5]), r#"no array `b` or `in_b` among ["a"]"#);
}

#[test]
fn wrong_rank() {
    check("heat_3d", |file| add_ones(file, &["a"], &[4, 5]), "`a` has shape [4, 5], but must be [ni, nj, nk]");
    check_steps(arr1(&[1, 2]), "`steps` has shape [2], but must be a scalar (a 0-d array)");
}

#[test]
fn shapes_that_disagree() {
    check(
        "hdiff",
        |file| add_ones(file, &["phi", "coeff"], &[7, 8, 9]),
        "`coeff` has shape [7, 8, 9], but must be [ni, nj, nk] with ni = 3, as in `phi`",
    );
    check(
        "vadv",
        |file| add_ones(file, &["utens_stage", "u_stage", "u_pos", "utens", "wcon"], &[2, 3, 4]),
        "`wcon` has shape [2, 3, 4], but must be [ni + 1, nj, nk] with ni = 2, as in `utens_stage`",
    );
}

#[test]
fn shapes_that_are_too_small() {
    check(
        "hdiff",
        |file| add_ones(file, &["phi"], &[3, 8, 9]),
        "`phi` has shape [3, 8, 9], but must be [ni + 4, nj + 4, nk] with ni >= 0",
    );
    check(
        "cavity_flow",
        |file| add_ones(file, &["u"], &[5, 1]),
        "`u` has shape [5, 1], but must be [ny, nx] with nx >= 3",
    );
}

#[test]
fn wrong_type() {
    check("jacobi_2d", |file| add(file, "a", Array2::<f32>::ones((4, 5))), "`a` has type '<f4', but must be float64");
    check_steps(arr0(2.5), "`steps` has type '<f8', but must be an integer");
}

#[test]
fn negative_count() {
    check_steps(arr0(-1), "`steps` is -1, but must be a count of 0 or more");
}

/// The inputs of `icon_diffusion` up to its first table, for two cells, three edges and two vertices.
fn add_geometry(file: &mut Writer) {
    add_ones(file, &["vn"], &[2, 3]);
    add_ones(file, &["wgtfac_c"], &[2, 2]);
    add_ones(file, &["rbf_coeff_1", "rbf_coeff_2"], &[2, 6]);
    add_ones(file, &["primal_normal_vert_x", "primal_normal_vert_y"], &[3, 4]);
    add_ones(file, &["dual_normal_vert_x", "dual_normal_vert_y"], &[3, 4]);
    add_ones(file, &["inv_primal_edge_length", "inv_vert_vert_length", "tangent_orientation", "area_edge"], &[3]);
    add_ones(file, &["e_bln_c_s", "geofac_div"], &[2, 3]);
}

#[test]
fn bad_tables() {
    let check_v2e = |v2e: Array2<i64>, reason| {
        let fill = |file: &mut Writer| {
            add_geometry(file);
            add(file, "v2e", v2e);
            add(file, "e2c2v", Array2::from_elem((3, 4), -1));
        };
        check("icon_diffusion", fill, reason);
    };
    let holding = |entry| Array2::from_shape_fn((2, 6), |at| if at == (1, 4) { entry } else { 0 });
    check_v2e(Array2::zeros((2, 5)), "`v2e` has shape [2, 5], but must be [vertices, 6]");
    check_v2e(holding(3), "row 1 of `v2e` holds 3, but must hold -1 or indices below edges = 3");
    check_v2e(holding(-2), "row 1 of `v2e` holds -2, but must hold -1 or indices below edges = 3");
    check_v2e(holding(-1), "row 0 of `e2c2v` holds -1, but must hold indices below vertices = 2");
}

#[test]
fn unknown_workload() {
    let message = failure("hail", &case_file("hail"), &[]);
    assert!(message.starts_with("error: unknown workload `hail`; the workloads are hdiff, vadv"), "{message}");
}

#[test]
fn unsupported_options() {
    for (option, value, reason) in [
        ("--target", "cuda", "build it with `--features foehn/cuda`"),
        ("--target", "mpi", "build it with `--features mpi`"),
        ("--explain", "plan.pdf", "must end in one of: .html, .txt, .json, .dot"),
        ("--seconds", "-1", "negative"),
    ] {
        let message = failure("hdiff", &case_file("hdiff"), &[option, value]);
        assert!(message.contains(reason), "{message}");
    }
}

#[test]
fn output_that_is_a_folder() {
    let folder = Folder::new();
    fs::create_dir(folder.output()).unwrap();
    let run = folder.run("hdiff", &case_file("hdiff"), &[]);
    assert_eq!(run.status.code(), Some(1));
    assert_eq!(String::from_utf8(run.stderr).unwrap(), "error: cannot write out.npz: not a regular file\n");
}
