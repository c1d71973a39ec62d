//! Divides a case among the ranks of a cluster.

use foehn::{Cluster, Decomposition};

use crate::{Case, Extent, Kind, Value};

impl Case {
    /// Keeps this rank's part of each array that has the workload's [`split`](crate::Workload::split) axes.
    pub fn distributed(self, cluster: &Cluster) -> Self {
        let (split, mut values) = (self.workload.split, Vec::new());
        let is_mesh = self.arrays().any(|(kind, ..)| matches!(kind, Kind::Neighbours { .. }));
        let decompositions = match *split {
            _ if is_mesh => {
                split.chunks(1).zip(self.owners(cluster).into_iter().map(|own| cluster.by_owner(own))).collect()
            }
            [rows] => vec![(split, cluster.blocks([self.size(rows)]))],
            [rows, columns] => vec![(split, cluster.blocks([self.size(rows), self.size(columns)]))],
            _ => panic!("a grid is split along one axis or two"),
        };
        for (&(_, kind), value) in self.workload.parameters.iter().zip(self.values) {
            let axis = |size: &Extent| kind.extents().iter().position(|own| own.has_size_of(*size));
            let along = |(sizes, decomposition): &(&[Extent], Decomposition)| {
                Some(match *sizes.iter().map(axis).collect::<Option<Vec<_>>>()? {
                    [rows, columns] => decomposition.along([rows, columns]),
                    [rows, ..] => decomposition.along([rows]),
                    [] => return None,
                })
            };
            values.push(match decompositions.iter().find_map(along) {
                Some(decomposition) => value.distributed(&decomposition),
                None => value,
            });
        }
        Self { values, cluster: cluster.clone(), ..self }
    }

    fn arrays(&self) -> impl Iterator<Item = (Kind, &Value)> {
        self.workload.parameters.iter().map(|&(_, kind)| kind).zip(&self.values)
    }

    fn size(&self, size: Extent) -> usize {
        let of_array = |(kind, value): (Kind, &Value)| {
            let mut axes = kind.extents().iter().zip(value.shape());
            axes.find(|(own, _)| own.has_size_of(size)).map(|(own, &length)| own.without_halo(length))
        };
        self.arrays().find_map(of_array).expect("an array has the axis")
    }

    /// The files hold no positions. So the first kind of element goes in equal runs, and each further one follows the
    /// first element of the kind before whose row of a table lists it.
    fn owners(&self, cluster: &Cluster) -> Vec<Vec<usize>> {
        let split = self.workload.split;
        let count = self.size(split[0]);
        let mut owners = vec![Vec::from_iter((0..count).map(|element| element * cluster.size() / count))];
        for (kind, pair) in split.windows(2).enumerate() {
            let leads = |own: &(Kind, &Value)| matches!(own.0, Kind::Neighbours { shape, among, .. } if shape[0].has_size_of(pair[0]) && among.has_size_of(pair[1]));
            let Some((_, Value::Table(table))) = self.arrays().find(leads) else {
                panic!("no table leads to {:?}", pair[1])
            };
            let mut own = vec![0; self.size(pair[1])];
            for (row, &owner) in owners[kind].iter().enumerate().rev() {
                table.row(row).iter().filter(|&&entry| entry >= 0).for_each(|&entry| own[entry as usize] = owner);
            }
            owners.push(own);
        }
        owners
    }
}
