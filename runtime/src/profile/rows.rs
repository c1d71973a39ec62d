//! The profile as rows, and as a table.

use std::fmt::Write;
use std::time::Duration;

use jzon::JsonValue;

use super::{Account, Activity, Books, OUTSIDE, Roofs};
use crate::link::Known;

/// The table puts a program's further kernels together.
const MOST_KERNELS: usize = 12;

#[derive(Clone, Default)]
pub struct Row {
    pub name: String,
    /// For a kernel: its region, and its node in that one's graph.
    pub node: Option<(usize, usize)>,
    pub calls: usize,
    pub time: Duration,
    pub bytes: f64,
    pub operations: f64,
}

impl Row {
    /// The kernels, the slowest first, and then the other activities.
    pub fn all(known: Option<&Known>, account: &Account) -> Vec<Self> {
        let mut rows = Vec::new();
        for (known, (&region, runs)) in std::iter::from_fn(|| known).zip(&account.regions) {
            let facts = known.region(region);
            for (number, node) in facts["after"]["nodes"].members().enumerate() {
                let mut name = format!("{} at {}", node["name"], known.line(&node["lines"][0]).short());
                // A callee may be inlined several times, so this adds the program's own line.
                let call = |number: &JsonValue| Some(&facts["calls"][number.as_usize()?]);
                let outermost = std::iter::successors(call(&node["call"]), |inner| call(&inner["parent"])).last();
                name.extend(outermost.map(|call| format!(" via {}", call["at"][1])));
                let mut row = Self { name, node: Some((region, number)), ..Self::default() };
                for step in node["steps"].members().filter_map(|step| step.as_usize()) {
                    let Some(entry) = runs.steps.get(step) else { continue };
                    (row.calls, row.time) = (row.calls.max(entry.calls), row.time + entry.time);
                    row.bytes += entry.bytes;
                    row.operations += entry.points * facts["steps"][step]["operations"].as_f64().unwrap_or(0.0);
                }
                rows.extend((row.calls > 0).then_some(row));
            }
        }
        rows.sort_by_key(|row| std::cmp::Reverse(row.time));
        rows.extend(account.activities.iter().map(|(activity, entry)| Self {
            name: activity.label().into(),
            calls: entry.calls,
            time: entry.time,
            bytes: entry.bytes,
            ..Self::default()
        }));
        rows
    }

    pub fn sum(name: String, calls: usize, rows: &[Self]) -> Self {
        let mut sum = Self { name, calls, ..Self::default() };
        for row in rows {
            (sum.time, sum.bytes, sum.operations) =
                (sum.time + row.time, sum.bytes + row.bytes, sum.operations + row.operations);
        }
        sum
    }

    pub fn of_program(known: Option<&Known>, account: &Account, rows: &[Self]) -> Self {
        let calls = account.activities.get(&Activity::Written).map_or(0, |entry| entry.calls);
        Self::sum(known.map_or("outside programs", Known::name).into(), calls, rows)
    }
}

pub fn table(books: &Books, wall: Duration, roofs: Roofs) -> String {
    let line = |indent: &str, row: &Row| {
        let (seconds, calls) = (row.time.as_secs_f64(), Some(row.calls).filter(|&calls| calls > 0));
        let mut name = String::from_iter(indent.chars().chain(row.name.chars()));
        if let Some(excess @ 1..) = name.chars().count().checked_sub(44) {
            name = format!("{indent}…{}", String::from_iter(row.name.chars().skip(excess + 1)));
        }
        let (calls, share) = (calls.map(|calls| calls.to_string()), 100.0 * row.time.div_duration_f64(wall));
        let mut line = format!("{name:44} {:>8} {:11.3} {share:6.1}%", calls.unwrap_or_default(), 1e3 * seconds);
        if row.bytes > 0.0 && seconds > 0.0 {
            let (megabytes, rate) = (row.bytes / 1e6, row.bytes / seconds);
            line += &format!(" {megabytes:11.2} {:7.1} {:8.0}%", rate / 1e9, 100.0 * rate / roofs.bytes_per_second);
        }
        line + "\n"
    };
    let mut text = format!(
        "foehn profile: {:.3} ms of wall time; memory gives {:.1} GB/s to {} threads\n",
        1e3 * wall.as_secs_f64(),
        roofs.bytes_per_second / 1e9,
        roofs.threads,
    );
    text +=
        &format!("{:44} {:>8} {:>11} {:>7} {:>11} {:>7} {:>9}\n", "", "calls", "ms", "wall", "MB", "GB/s", "of memory");
    let booked: Duration = books.accounts.values().map(Account::time).sum();
    let mut accounts = Vec::from_iter(&books.accounts);
    accounts.sort_by_key(|&(&program, account)| (program == OUTSIDE, std::cmp::Reverse(account.time())));
    for (&program, account) in accounts {
        let known = Known::find(program);
        let mut rows = Row::all(known, account);
        text += &line("", &Row::of_program(known, account, &rows));
        let kernels = rows.iter().filter(|row| row.node.is_some()).count();
        if kernels > MOST_KERNELS + 1 {
            let rest = Row::sum(format!("{} more kernels", kernels - MOST_KERNELS), 0, &rows[MOST_KERNELS..kernels]);
            rows.splice(MOST_KERNELS..kernels, [rest]);
        }
        rows.iter().for_each(|row| text += &line("  ", row));
        for (known, (&region, runs)) in std::iter::from_fn(|| known).zip(&account.regions) {
            for (why, count) in &runs.declined {
                let (start, why) = (known.start_of(region).short(), why.explanation(known.region(region)));
                let _ = writeln!(text, "  ! {start} ran as written in {count} of its calls: {why}");
            }
        }
    }
    // Programs that several threads call at once add up to more than the wall time.
    text + &line("", &Row { name: "other code".into(), time: wall.saturating_sub(booked), ..Row::default() })
}
