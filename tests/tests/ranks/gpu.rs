//! A GPU for each rank. Here they share one.

use foehn::testing::{counted, ranks};
use foehn::{Cluster, Field1, Target, on, program};
use foehn_tests::{Bits, assert_same_bits};

use crate::grids::periodic;
use crate::meshes::{CELLS, EDGES, diffuse, mesh};
use crate::noise;
use crate::reductions::measure;

fn assert_same_on_gpus<B: Bits>(size: usize, work: impl Fn(&Cluster) -> B + Sync) {
    let alone = on(Target::Plain, || work(&Cluster::alone())).bits();
    ranks(size, |cluster| {
        let counts = counted(|| assert_same_bits(alone.clone(), on(Target::Cuda, || work(cluster)), "on GPUs"));
        assert!(counts.launches > 0 && counts.vector_points + counts.scalar_points == 0, "{counts:?}");
    });
}

#[test]
fn a_periodic_grid_and_its_reductions() {
    assert_same_on_gpus(4, |cluster| {
        let grid = cluster.blocks([20, 24]);
        let (mut a, mut b) = (grid.from_shape_fn((20, 24), |(j, i)| noise(j, i)), grid.zeros((20, 24)));
        (periodic(&mut a, &mut b, 3), measure(&a), a.gather_all())
    });
}

#[test]
fn a_mesh_and_its_reductions() {
    assert_same_on_gpus(2, |cluster| {
        let mesh = mesh(cluster);
        let mut h = mesh.cells.along([1]).from_shape_fn((9, CELLS), |(k, c)| noise(k, c));
        (diffuse(&mesh, &mut h, &[0.5; EDGES], 11, 2), measure(&h), h.gather_all())
    });
}

#[test]
fn fields_stay_on_the_gpu_and_only_halos_pass_through_the_host() {
    ranks(2, |cluster| {
        let rows = cluster.blocks([200]);
        let (mut a, mut b) = (rows.from_shape_fn((200, 64), |(j, i)| noise(j, i)), rows.zeros((200, 64)));
        a.to_gpu().unwrap();
        periodic(&mut a, &mut b, 1);
        periodic(&mut a, &mut b, 1);
        let counts = counted(|| periodic(&mut a, &mut b, 1));
        assert_eq!([counts.transfers, counts.transferred_bytes], [2, 2 * 2 * 64 * size_of::<f64>()]);
    });
}

#[test]
fn a_field_that_becomes_distributed_on_the_gpu_stays_there() {
    #[program(strict)]
    fn double(a: &Field1<f64>, out: &mut Field1<f64>) {
        for i in 0..a.len() {
            out[i] = 2.0 * a[i];
        }
    }
    ranks(2, |cluster| {
        let (a, mut out) = (cluster.blocks([9]).zeros(9), Field1::zeros(9));
        a.to_gpu().unwrap();
        double(&a, &mut out);
        assert!(out.is_on_gpu());
    });
}
