//! Real ranks. Each test starts copies of itself with `mpirun`.

use std::error::Error;

use foehn::{Cluster, Field1, compare, program};
use foehn_tests::mpirun;
use mpi::topology::Color;
use mpi::traits::{Communicator, CommunicatorCollectives};

use crate::assert_has;

type Outcome = Result<(), Box<dyn Error>>;

/// Whether four ranks that each do `work` succeed, and what they print as errors.
fn on_four_ranks(test: &str, work: impl FnOnce() -> Outcome) -> (bool, String) {
    if std::env::var_os("OMPI_COMM_WORLD_SIZE").is_some() {
        work().unwrap();
        std::process::exit(0);
    }
    let mut command = mpirun(4);
    command.arg(std::env::current_exe().unwrap()).args(["--exact", "--nocapture", &format!("processes::{test}")]);
    let output = command.env("RUST_BACKTRACE", "0").output().unwrap();
    let errors = String::from_utf8(output.stderr).unwrap();
    assert!(!errors.contains("time limit"), "the ranks hung: {errors}");
    (output.status.success(), errors)
}

#[program(strict)]
fn quotients(a: &Field1<i64>) -> i64 {
    let mut total = 0;
    for i in 1..a.len() {
        total += a[i - 1] / a[i];
    }
    total
}

#[test]
fn the_users_communicator_with_threads_and_long_messages() {
    let (succeeded, errors) = on_four_ranks("the_users_communicator_with_threads_and_long_messages", || {
        let (universe, _) = mpi::initialize_with_threading(mpi::Threading::Serialized).unwrap();
        let half = universe.world().split_by_color(Color::with_value(universe.world().rank() % 2)).unwrap();
        let length = 200_000 + universe.world().rank() as usize % 2;
        let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build()?;
        for _ in 0..2 {
            Cluster::run_on(&half, |cluster| -> Outcome {
                let a = cluster.blocks([length]).from_shape_fn(length, |_| 3);
                half.barrier();
                assert_eq!((cluster.size(), pool.install(|| quotients(&a))), (2, length as i64 - 1));
                assert_eq!(a.gather_all().sum(), 3 * length as i64);
                Ok(())
            })?;
        }
        Ok(())
    });
    assert!(succeeded, "{errors}");
}

#[test]
fn a_panic_in_a_kernel_on_one_rank_ends_all() {
    let (succeeded, errors) = on_four_ranks("a_panic_in_a_kernel_on_one_rank_ends_all", || {
        Cluster::run(|cluster| Ok(_ = quotients(&cluster.blocks([40]).from_shape_fn(40, |i| i as i64 - 25))))
    });
    assert!(!succeeded);
    assert_has(&errors, &["divide by zero", "rank 2 of 4 panicked"]);
}

#[test]
fn an_error_on_one_rank_ends_all() {
    let (succeeded, errors) = on_four_ranks("an_error_on_one_rank_ends_all", || {
        Cluster::run(
            |cluster| if cluster.rank() == 3 { Err("no forcing file".into()) } else { Ok(_ = cluster.broadcast(0)) },
        )
    });
    assert!(!succeeded);
    assert_has(&errors, &["error on rank 3 of 4: no forcing file"]);
}

#[test]
fn a_rank_that_leaves_early_ends_all() {
    let (succeeded, errors) = on_four_ranks("a_rank_that_leaves_early_ends_all", || {
        Cluster::run(|cluster| Ok(_ = (cluster.rank() != 1).then(|| cluster.broadcast(0))))
    });
    assert!(!succeeded);
    assert_has(&errors, &["have not done the same things"]);
}

#[test]
fn a_mismatch_is_reported_once() {
    let (succeeded, errors) = on_four_ranks("a_mismatch_is_reported_once", || {
        Cluster::run(|cluster| {
            let vn = cluster.blocks([40]).from_shape_fn(40, |i| if i == 33 { 1.0 + 1e-10 } else { 1.0 });
            Ok(compare("vn", &vn, &Field1::from_elem(40, 1.0))?)
        })
    });
    let report = "`vn` differs from its reference in 1 element. The worst is [33], on rank 3: 1.0000000001 for 1.0, which is 450360 ULP";
    assert!(!succeeded && errors.matches(report).count() == 1, "{errors}");
}
