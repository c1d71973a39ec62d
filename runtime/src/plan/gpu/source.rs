//! The text of a plan's module: the headers, the kernels that run, and an entry for each kind of launch.

use std::collections::BTreeSet;
use std::fmt::{Display, Write};

use rustc_hash::FxHashMap;

use super::grid::Grid;
use super::jobs::{Job, Kind};
use super::launches::Teams;
use super::{Launch, parameters};
use crate::kernel::Cuda;
use crate::plan::chain::Store;
use crate::reduce::{Fold, Reducer};
use crate::testing::Tuning;

const THREADS_PER_BLOCK: usize = 128;
/// Up to here indices have 32 bits, with room for a tile that juts out.
const LARGEST_NARROW_INDEX: f64 = 2e9;

#[derive(Default)]
pub struct Module {
    text: String,
    templates: FxHashMap<&'static str, usize>,
    entries: FxHashMap<String, usize>,
    /// Those that can fail.
    kernels: Vec<&'static Cuda>,
    functions: BTreeSet<&'static str>,
    has_reductions: bool,
    largest_index: f64,
}

fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    Vec::from_iter(items.into_iter().map(|item| item.to_string())).join(", ")
}

impl Module {
    pub fn launch(&mut self, teams: Teams, stores: &[Store], tuning: Tuning) -> Launch {
        let mut teams = Vec::from_iter(teams.into_iter().map(|team| (Grid::of(&team, tuning), team)));
        // The edges start first, so that the launch does not end with them alone.
        let most = teams.iter().map(|(grid, _)| grid.threads).max().unwrap_or(0);
        teams.sort_by_key(|(grid, _)| grid.threads > most / 4);
        let (mut members, mut calls, mut words, mut threads) = (String::new(), String::new(), Vec::new(), 0usize);
        let mut numbers = 0..;
        for (grid, team) in &teams {
            let first = threads.next_multiple_of(grid.tile());
            threads = first + grid.threads;
            for (job, number) in team.iter().zip(&mut numbers) {
                _ = writeln!(members, "  {} job{number};", self.type_of(job, stores));
                let can_fail = matches!(job.kind, Kind::Kernel(Cuda { can_fail: true, .. }));
                _ = writeln!(calls, "  run<{can_fail}{grid}>(jobs.job{number});");
                words.extend(parameters::of(job, stores, [first, grid.threads], self.number(job)));
                self.largest_index = self.largest_index.max(parameters::largest_index(job, stores)).max(threads as f64);
            }
        }
        let threads_per_block = teams.iter().map(|(grid, _)| grid.tile()).fold(THREADS_PER_BLOCK, usize::max);
        let (bytes, next) = (8 * words.len(), self.entries.len());
        let entry = *self.entries.entry(format!("{members}{calls}")).or_insert(next);
        if entry == next {
            self.text += &format!(
                "struct Jobs{entry} {{\n{members}}};\nstatic_assert(sizeof(Jobs{entry}) == {bytes});\n\n\
                 extern \"C\" __global__ void __launch_bounds__({threads_per_block})\n\
                 launch{entry}(const __grid_constant__ Jobs{entry} jobs) {{\n{calls}}}\n\n"
            );
        }
        Launch { entry, blocks: threads.div_ceil(threads_per_block), threads_per_block, parameters: words }
    }

    fn number(&mut self, job: &Job) -> usize {
        let Kind::Kernel(cuda @ Cuda { can_fail: true, .. }) = job.kind else { return 0 };
        self.kernels.iter().position(|&own| std::ptr::eq(own, cuda)).unwrap_or_else(|| {
            self.kernels.push(cuda);
            self.kernels.len() - 1
        })
    }

    fn type_of(&mut self, job: &Job, stores: &[Store]) -> String {
        let bits = 8 * stores[job.stage.accesses.first().map_or(0, |access| access.store)].element;
        match &job.kind {
            Kind::Kernel(cuda) => self.kernel(cuda),
            Kind::Copy => format!("Copy<u{bits}>"),
            Kind::Fill(_) => format!("Fill<u{bits}>"),
            Kind::Accumulate(reducer, _, dims) => {
                format!(
                    "Accumulate<{}, {}{}>",
                    self.accumulator(reducer),
                    reducer.of.1,
                    Grid::plain(dims, &job.stage.bounds)
                )
            }
            Kind::Merge(reducer, _) => format!("Merge<{}>", self.accumulator(reducer)),
            Kind::Finish(reducer) => format!("Finish<{}, {}>", self.accumulator(reducer), reducer.of.1),
        }
    }

    fn kernel(&mut self, cuda: &'static Cuda) -> String {
        let next = self.templates.len();
        let number = *self.templates.entry(cuda.text).or_insert(next);
        if number == next {
            let parameters = list((0..cuda.types.len()).map(|ty| format!("class T{ty}")));
            let template = if cuda.types.is_empty() { String::new() } else { format!("template <{parameters}> ") };
            self.text += &format!("{template}struct Kernel{number} {{\n{}}};\n\n", cuda.text);
            self.functions.extend(cuda.functions);
        }
        if cuda.types.is_empty() { format!("Kernel{number}") } else { format!("Kernel{number}<{}>", list(cuda.types)) }
    }

    fn accumulator(&mut self, &Reducer { of: (fold, ty), .. }: &Reducer) -> String {
        self.has_reductions = true;
        match fold {
            Fold::Greatest => format!("Extreme<{ty}, true>"),
            Fold::Least => format!("Extreme<{ty}, false>"),
            Fold::Sum if ty.starts_with('f') => format!("Exact<{ty}>"),
            Fold::Sum => format!("Total<{ty}>"),
            Fold::AddToSum => format!("AddToSum<{ty}>"),
        }
    }

    /// The text, the number of its entries, and the kernels that can fail.
    pub fn finish(self) -> (String, usize, Vec<&'static Cuda>) {
        let index = if self.largest_index <= LARGEST_NARROW_INDEX { "int" } else { "long long" };
        let mut parts = vec![format!("using Index = {index};\n")];
        parts.extend([include_str!("numbers.cuh"), include_str!("threads.cuh")].map(String::from));
        parts.extend(self.has_reductions.then(|| include_str!("reductions.cuh").into()));
        parts.extend(self.functions.into_iter().map(crate::maths::cuda));
        parts.push(self.text);
        (parts.join("\n"), self.entries.len(), self.kernels)
    }
}
