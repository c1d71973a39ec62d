//! A rank's kernels know a table's rows only by the rank's own numbers. This gives a panic the true one.

use std::sync::{Arc, Mutex};

use crate::state::lock;

/// The entries of a rank's table that lead to no element.
pub struct Strays {
    pub table: &'static str,
    pub entries: Vec<Stray>,
}

pub struct Stray {
    pub bytes: Vec<u8>,
    pub local_row: usize,
    pub row: usize,
}

/// Those of the calls that are running, whose kernels may panic on any thread of the pool.
static IN_USE: Mutex<Vec<Arc<Strays>>> = Mutex::new(Vec::new());

/// Panics find the entries until this is dropped.
pub struct InUse(Arc<Strays>);

impl InUse {
    pub fn new(strays: &Arc<Strays>) -> Self {
        lock(&IN_USE).push(strays.clone());
        Self(strays.clone())
    }
}

impl Drop for InUse {
    fn drop(&mut self) {
        lock(&IN_USE).retain(|own| !Arc::ptr_eq(own, &self.0));
    }
}

/// The row of a distributed table that holds such an entry. Of several, it prefers one that the `subscripts` name.
pub fn true_row(table: &str, subscripts: &[usize], entry: &[u8]) -> Option<usize> {
    let in_use = lock(&IN_USE);
    let strays = in_use.iter().filter(|own| own.table == table).flat_map(|own| &own.entries);
    let likeliest =
        strays.filter(|own| own.bytes == entry).max_by_key(|own| (subscripts.contains(&own.local_row), own.local_row));
    likeliest.map(|own| own.row)
}
