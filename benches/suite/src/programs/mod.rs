//! The programs. This module is built twice: with foehn's attribute, and with one that does nothing.

pub mod adi;
pub mod deriche;
pub mod harris;
pub mod krylov;
pub mod lattice;
pub mod life;
pub mod maxwell;
pub mod multigrid;
pub mod ocean;
pub mod remap;
pub mod riemann;
pub mod waves;

use super::program;
