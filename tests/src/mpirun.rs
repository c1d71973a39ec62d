//! Starts ranks on this machine.

use std::process::Command;

/// The program and its arguments are yet to be added. There may be more ranks than cores, so idle ones yield.
pub fn mpirun(ranks: usize) -> Command {
    let mut command = Command::new("mpirun");
    command.args("--allow-run-as-root --oversubscribe --timeout 300 --mca mpi_yield_when_idle 1".split(' '));
    command.args("--mca pml ob1 --mca btl self,vader --mca oob_tcp_if_include lo".split(' '));
    command.args(["-n", &ranks.to_string()]);
    command
}
