//! Writes the C header, the Fortran module and the Python stub into the folder that it is given.

use samples as _;

fn main() -> std::io::Result<()> {
    foehn::write_interfaces(std::env::args_os().nth(1).unwrap_or(".".into()))
}
